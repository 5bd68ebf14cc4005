// Helpers for the fuzzers.
#pragma once

#include <cstdint>
#include <string_view>

namespace devprint::test {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// A field of many megabytes is valid, and would use up the fuzzer's time.
inline bool may_print_much(std::string_view format) {
  int digits = 0;
  for (const char c : format) {
    digits = c >= '0' && c <= '9' ? digits + 1 : 0;
    if (c == '*' || digits > 4) return true;
  }
  return false;
}

}  // namespace devprint::test
