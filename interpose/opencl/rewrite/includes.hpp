// Finds the headers that OpenCL C source includes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace devprint::opencl {

// As given to clCompileProgram.
struct header {
  std::string name;
  std::string text;
};

// The values of a build option that may be repeated, such as "-I".
std::vector<std::string> option_values(std::string_view options, std::string_view flag);

struct included {
  std::vector<std::string> texts;
  bool is_complete = true;
};

// The text of each header that `source` can reach, whatever the conditions around its #include.
// Headers that cannot be found, and those that a macro names, make the result incomplete.
included read_includes(std::string_view source, std::string_view options,
                       std::span<const header> embedded);

}  // namespace devprint::opencl
