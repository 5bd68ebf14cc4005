// How large a program's printf calls can be, to judge by its string literals.
#pragma once

#include <cstddef>

#include "opencl/rewrite/lexer.hpp"

namespace devprint::opencl {

// Macros can bring any literals together. So each one with a conversion counts as a format, and
// each other one, unless it is a printf's format, as a string that any %s may print.
struct call_sizes {
  size_t most_values = 0;    // in one format, counting each element of a vector
  size_t most_strings = 0;   // in one format
  size_t widest_vector = 0;  // in bytes

  // In bytes, with the terminator. A format has 8 more for each value.
  size_t longest_format = 0;
  size_t longest_format_with_strings = 0;
  size_t longest_string = 0;

  void merge(const call_sizes& other);
  // The bytes of a call's format, values and strings, at most.
  [[nodiscard]] size_t longest_call() const;
};

call_sizes measure_calls(const passage& where);

}  // namespace devprint::opencl
