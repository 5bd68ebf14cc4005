// devprint-run is `devprint run` in one word.
#include <algorithm>
#include <vector>

#include "cli/command.hpp"
#include "cli/run.hpp"

int main(int count, char** arguments) {
  char name[] = "devprint";
  char subcommand[] = "run";
  std::vector<char*> words = {name, subcommand};
  // With the null that ends them.
  words.insert(words.end(), arguments + std::min(count, 1), arguments + count + 1);
  return devprint::cli::report_errors(devprint::cli::execute, static_cast<int>(words.size()) - 1,
                                      words.data());
}
