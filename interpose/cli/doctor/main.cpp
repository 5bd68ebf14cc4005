// devprint doctor
#include <CLI/CLI.hpp>

#include "cli/doctor/examination.hpp"
#include "cli/doctor/probe.hpp"
#include "cli/run.hpp"
#include "cli/tools.hpp"

namespace devprint::doctor {
namespace {

int execute(int count, char** arguments) {
  if (count > 1 && arguments[1] == probe_flag) return run_probe({arguments + 2, arguments + count});

  CLI::App app(cli::doctor_tool.summary, "devprint doctor");
  app.set_version_flag("--version", cli::version);
  int seconds = 60;
  app.add_option("--timeout", seconds, "How long each test may take before it counts as hung")
      ->check(CLI::Range(1, 86'400).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
  app.footer(R"(Examples:
  devprint doctor
  CUDA_VISIBLE_DEVICES=2 devprint doctor   Test one of several GPUs
  srun --gpus 1 devprint doctor            On the node where the job will run

Each test runs in a child process. The exit status is 1 if there is a problem, and otherwise 0.)");
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  }
  return examine(std::chrono::seconds(seconds)) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace devprint::doctor

int main(int count, char** arguments) {
  return devprint::cli::report_errors(devprint::doctor::execute, count, arguments);
}
