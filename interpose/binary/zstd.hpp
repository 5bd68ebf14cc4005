// Zstandard, in which both nvcc and clang pack device code.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace devprint {

struct zstd_progress {
  size_t taken;    // of the packed bytes
  size_t written;  // of the plain ones
  bool is_whole;   // the frame has ended
};

// Unpacks the frame that `packed` begins with, until it ends or `plain` is full. Gives nothing if
// the frame is damaged.
std::optional<zstd_progress> decompress_zstd(std::string_view packed, std::span<char> plain);

}  // namespace devprint
