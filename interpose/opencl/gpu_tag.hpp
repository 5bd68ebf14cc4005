// The tag of a call on NVIDIA's OpenCL: two conversions that lead its format.
//
// The driver passes each conversion to vfprintf with its argument, so a tag is known by its format
// and never becomes text. No data can pass for one, and OpenCL C's own formats repeat no flag.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace devprint::opencl {

struct gpu_tag {
  // Of a ulong each. They are short, as the driver parses them at each call.
  static constexpr std::array<std::string_view, 2> conversions = {"%++p", "%##p"};
  static constexpr size_t bytes_in_ring = conversions[0].size() + conversions[1].size() + 16;
  static constexpr int serial_bits = 52;

  uint64_t launch_and_group;
  uint64_t item_and_serial;

  [[nodiscard]] uint32_t launch() const { return static_cast<uint32_t>(launch_and_group >> 32); }
  [[nodiscard]] uint32_t group() const { return static_cast<uint32_t>(launch_and_group); }
  [[nodiscard]] uint16_t item() const {
    return static_cast<uint16_t>(item_and_serial >> serial_bits);
  }
  // A nonzero id of the module, over the 32-bit count of its earlier calls.
  [[nodiscard]] uint64_t serial() const {
    return item_and_serial & ((uint64_t{1} << serial_bits) - 1);
  }
};

}  // namespace devprint::opencl
