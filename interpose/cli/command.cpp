#include "cli/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "cli/run.hpp"
#include "cli/tools.hpp"
#include "options/options.hpp"

namespace devprint::cli {
namespace {

// Each flag sets its environment variable, which is how the library receives it.
void add_options(CLI::App& command) {
  for (const option& each : all_options()) {
    const auto set = [&each](const std::string& value) {
      options unused;
      if (const auto problem = each.apply(value, unused)) throw CLI::ValidationError(*problem);
      set_variable(each.variable(), value);
    };
    const std::string flag = fmt::format("--{}", each.name);
    const std::string help = fmt::format("{} [{}]", each.help, each.variable());
    CLI::Option* const added =
        each.values.empty()
            ? command.add_flag(flag, help)
            : command.add_option(flag, help)->type_name(std::string(each.values))->take_last();
    added->each(set);
  }
}

// The index of the program's name. Its own arguments must never reach the parser.
int find_program(int count, char** arguments, const CLI::App& command) {
  int at = 2;
  for (; at < count && arguments[at][0] == '-' && std::string_view(arguments[at]) != "--"; ++at) {
    const CLI::Option* option = command.get_option_no_throw(arguments[at]);
    if (option != nullptr && option->get_items_expected_min() > 0) ++at;
  }
  return std::min(at, count);
}

int run_with_options(int count, char** arguments) {
  CLI::App app("Prompt, whole and lossless printf for GPU programs", "devprint");
  app.set_version_flag("--version", version);
  app.footer(R"(Examples:
  devprint run ./app --size 10   Run a program; devprint-run ./app does the same
  devprint doctor                Print on each device, and say what to fix
  devprint inspect ./app         List the kernels that can print
  devprint run --help            Each subcommand has its own help)");
  CLI::App& run_command = *app.add_subcommand("run", "Run a program with devprint preloaded");
  run_command.set_version_flag("--version", version);
  run_command.footer(R"(The program and its arguments follow the options:
  devprint-run ./app --size 10
  devprint-run python train.py
  devprint-run --block 0 --thread 0-3 --prefix '[{block} {thread}] ' ./app
  devprint-run --dedupe --max-lines 100 python triton_kernel.py
  devprint-run --format jsonl --output 'gpu.{rank}.jsonl' ./app
  devprint-run --graft always ./app      Also graft machine code for an untested GPU
  devprint-run --grouping arrival ./app  Write calls as they arrive
  mpirun -n 4 devprint-run --prefix '[{rank}] ' ./app

The exit status is the program's own; 125 for a bad option, and 126 or 127 if it cannot be run.)");
  add_options(run_command);
  for (const tool& each : tools) app.add_subcommand(each.name, each.summary);

  int program = count > 1 && run_command.check_name(arguments[1])
                    ? find_program(count, arguments, run_command)
                    : count;
  try {
    app.parse(program, arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (!run_command)
    throw std::runtime_error("missing subcommand: run, doctor or inspect; see --help");
  if (program < count && std::string_view(arguments[program]) == "--") ++program;
  if (program == count)
    throw std::runtime_error(
        "missing command; usage: devprint-run [OPTION...] PROGRAM [ARGUMENT...]");
  return run(arguments + program);
}

}  // namespace

int execute(int count, char** arguments) {
  const std::string_view subcommand = count > 1 ? arguments[1] : "";
  // With no option, setting up the parser would only delay the program.
  if (subcommand == "run" && count > 2 && arguments[2][0] != '-') return run(arguments + 2);
  for (const tool& each : tools) {
    if (subcommand != each.name) continue;
    if (each.left_out != nullptr) throw std::runtime_error(each.left_out);
    hand_over(std::string("../lib/devprint/devprint-") + each.name, arguments + 1);
  }
  return run_with_options(count, arguments);
}

}  // namespace devprint::cli
