// Copies the short pieces that a line is spelled from. In a flood, calls to memcpy would cost more
// than all the rest.
#pragma once

#include <cstring>
#include <string_view>

namespace devprint {

// Returns the end of the copy.
[[gnu::always_inline]] inline char* put(char* to, std::string_view text) {
  const char* const from = text.data();
  const size_t size = text.size();
  if (size >= 16) {
    for (size_t at = 0; at + 16 < size; at += 16) std::memcpy(to + at, from + at, 16);
    std::memcpy(to + size - 16, from + size - 16, 16);
  } else if (size >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return to + size;
}

}  // namespace devprint
