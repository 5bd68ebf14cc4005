// Runs a child process to its end, or to a time limit.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace devprint::doctor {

struct child_result {
  std::string out;
  std::string err;
  std::string failure;  // how it ended, unless with status 0; it completes "it ..."
  bool timed_out = false;

  // What follows `prefix` on each line of stderr that has it.
  [[nodiscard]] std::vector<std::string> all(std::string_view prefix) const;
  // The first of those; empty if there is none.
  [[nodiscard]] std::string first(std::string_view prefix) const;
};

// `command` begins with a full path. Its stdout is fully buffered, as in a pipe.
child_result run_child(std::vector<std::string> command, std::chrono::seconds limit);

std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace devprint::doctor
