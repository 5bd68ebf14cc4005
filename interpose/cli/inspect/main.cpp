// devprint inspect
#include <fcntl.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <utility>

#include "cli/inspect/containers.hpp"
#include "cli/inspect/report.hpp"
#include "cli/mapped_file.hpp"
#include "cli/run.hpp"
#include "cli/tools.hpp"

namespace devprint::inspect {
namespace {

findings examine_path(const std::string& path, const request& wanted) {
  try {
    // Not blocking, or a FIFO would wait for a writer before it could be refused.
    const cli::mapped_file file(
        cli::descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK), "cannot open it"));
    return examine(file.bytes(), wanted);
  } catch (const std::exception& error) {
    findings failed;
    failed.errors.insert(error.what());
    return failed;
  }
}

int execute(int count, char** arguments) {
  CLI::App app(cli::inspect_tool.summary, "devprint inspect");
  app.set_version_flag("--version", cli::version);
  request wanted;
  std::vector<std::string> paths;
  app.add_option("FILE", paths,
                 "An executable, shared library, object file, archive, fatbin, cubin, PTX file, "
                 "AMD code object or offload bundle")
      ->required()
      ->type_name("");
  app.add_flag("--all", wanted.lists_silent, "Also list the kernels that cannot print");
  app.footer(R"(Examples:
  devprint inspect ./app
  devprint inspect --all kernels.cubin
  devprint inspect build/*.so
  DEVPRINT_GRAFT=always devprint inspect ./app   As under devprint-run --graft always

Nothing is run, and no GPU is needed. The exit status is 1 if any part of a file cannot be read.)");
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  }
  wanted.graft = current_options().graft;

  int status = EXIT_SUCCESS;
  const char* gap = "";
  for (const std::string& path : paths) {
    const findings found = examine_path(path, wanted);
    if (found.errors.empty() || !found.targets.empty())
      fmt::print("{}{}", std::exchange(gap, "\n"), describe(path, found, wanted));
    cli::checked(std::fflush(stdout), "cannot write the report");
    for (const std::string& error : found.errors) {
      fmt::print(stderr, "devprint: {}: {}\n", path, printable(error));
      status = EXIT_FAILURE;
    }
  }
  return status;
}

}  // namespace
}  // namespace devprint::inspect

int main(int count, char** arguments) {
  return devprint::cli::report_errors(devprint::inspect::execute, count, arguments);
}
