// Runs a stream through a tag_scanner.
#pragma once

#include <fmt/format.h>

#include "opencl/tag.hpp"

namespace devprint::test {

// With the marker "\x1eM". Each tag is shown as [GROUP ITEM].
inline std::string scanned(std::string_view stream, size_t piece_size) {
  opencl::tag_scanner scanner("\x1eM");
  std::string shown;
  for (size_t at = 0; at < stream.size(); at += piece_size) {
    scanner.feed(
        stream.substr(at, piece_size), [&](std::string_view text) { shown += text; },
        [&](opencl::tag found) { shown += fmt::format("[{} {}]", found.group, found.item); });
  }
  return shown + scanner.finish();
}

}  // namespace devprint::test
