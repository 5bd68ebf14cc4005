// The devprint command.
#include "cli/command.hpp"
#include "cli/run.hpp"

int main(int count, char** arguments) {
  return devprint::cli::report_errors(devprint::cli::execute, count, arguments);
}
