// The devprint command.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "cli/run.hpp"
#include "output/options.hpp"

namespace {

using devprint::cli::usage_error;

// Each flag sets its environment variable, which is how the library receives it.
void add_options(CLI::App& command) {
  for (const devprint::option& each : devprint::all_options()) {
    const auto set = [&each](const std::string& value) {
      devprint::options unused;
      if (const auto problem = each.apply(value, unused)) throw CLI::ValidationError(*problem);
      devprint::cli::set_variable(each.variable(), value);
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

int execute(int count, char** arguments) {
  CLI::App app("Prompt, whole and lossless printf for GPU programs", "devprint");
  app.set_version_flag("--version", "devprint " DEVPRINT_VERSION);
  CLI::App& run = *app.add_subcommand("run", "Run a program with devprint preloaded");
  run.footer(
      "The program and its arguments follow the options:\n  devprint-run --grouping arrival ./app "
      "--size 10");
  add_options(run);

  int program =
      count > 1 && run.check_name(arguments[1]) ? find_program(count, arguments, run) : count;
  try {
    app.parse(program, arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (!run) throw std::runtime_error("missing subcommand; try devprint run PROGRAM [ARGUMENT...]");
  if (program < count && std::string_view(arguments[program]) == "--") ++program;
  if (program == count)
    throw std::runtime_error(
        "missing command; usage: devprint-run [OPTION...] PROGRAM [ARGUMENT...]");
  return devprint::cli::run(arguments + program);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return execute(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "devprint: %s\n", error.what());
    return usage_error;
  }
}
