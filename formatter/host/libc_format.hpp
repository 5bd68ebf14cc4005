// Formatting by libc, into a text_buffer.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstdio>

#include "host/text_buffer.hpp"

namespace devprint {

// `print(buffer, size)` behaves as snprintf, whose result this returns.
template <class Print>
int append_printed(text_buffer& out, Print print) {
  const size_t start = out.size();
  for (size_t room = 256;;) {
    const int length = print(extend(out, room), room);
    const auto size = static_cast<size_t>(std::max(length, 0));
    out.resize(start + (size < room ? size : 0));
    if (size < room) return length;
    room = size + 1;
  }
}

// Leaves `arguments` unread.
inline int append_formatted(text_buffer& out, const char* format, va_list arguments) {
  return append_printed(out, [&](char* buffer, size_t size) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = std::vsnprintf(buffer, size, format, copy);
    va_end(copy);
    return length;
  });
}

}  // namespace devprint
