// devprint-run: `devprint run`, less the cost of starting a parser when there is no option to
// parse.
#include <vector>

#include "cli/run.hpp"

namespace {

int execute(int count, char** arguments) {
  if (devprint::cli::is_program(arguments[1])) return devprint::cli::run(arguments + 1);
  std::string subcommand = "run";
  std::vector<char*> words(arguments, arguments + count + 1);
  words.insert(words.begin() + 1, subcommand.data());
  devprint::cli::hand_over("devprint", words.data());
}

}  // namespace

int main(int count, char** arguments) {
  return devprint::cli::report_errors(execute, count, arguments);
}
