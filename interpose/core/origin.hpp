// Where text came from.
#pragma once

#include <devprint/wire.hpp>

#include <array>
#include <cstdint>

namespace devprint {

enum class stream : uint8_t { out, err };

// Each field is exact or unknown, and by default all are unknown. To add one, put it here and in
// keep_shared(), have a source set it, and give it a row in fields.hpp.
struct origin {
  using coordinates = std::array<uint32_t, 3>;

  static constexpr int32_t unknown = -1;
  // The `block` of text that no known thread printed.
  static constexpr uint64_t nobody = UINT64_MAX;
  // The `extent` where only linear indices are known. No real block has it.
  static constexpr uint32_t linear = wire::block_extent(1024, 1024, 1);
  // Set in `launch` by a source whose numbers tell blocks apart, but not launches.
  static constexpr uint64_t not_a_launch = uint64_t{1} << 62;

  uint64_t launch = 0;      // as its source numbers them
  uint64_t block = nobody;  // x in bits 0-31, y in 32-47, z in 48-63
  int32_t device = unknown;
  int32_t thread = unknown;  // its linear index in the block
  uint32_t extent = linear;  // wire::block_extent() of the block
  uint16_t source = 0;       // 0 for host code
  wire::level level = wire::level::none;
  stream which = stream::out;
  uint64_t site = 0;  // the address of the call's format

  bool operator==(const origin&) const = default;

  [[nodiscard]] bool has_block() const { return block != nobody; }
  [[nodiscard]] bool has_thread() const { return thread != unknown; }
  [[nodiscard]] uint64_t known_launch() const { return (launch & not_a_launch) != 0 ? 0 : launch; }

  [[nodiscard]] origin with_thread(uint32_t index) const {
    origin result = *this;
    result.thread = has_block() ? static_cast<int32_t>(index) : unknown;
    return result;
  }

  [[nodiscard]] coordinates block_coordinates() const {
    return {static_cast<uint32_t>(block), static_cast<uint16_t>(block >> 32),
            static_cast<uint16_t>(block >> 48)};
  }
  [[nodiscard]] coordinates thread_coordinates() const {
    const auto index = static_cast<uint32_t>(thread);
    const uint32_t width = (extent & 1023) + 1;
    const uint32_t height = (extent >> 10 & 1023) + 1;
    if (index < width || extent == linear) return {index, 0, 0};
    return {index % width, index / width % height, index / width / height};
  }

  // Forgets what `other` does not share. A thread is known only within its block and device.
  void keep_shared(const origin& other) {
    if (other.launch != launch) launch = 0;
    if (other.block != block || other.device != device) block = nobody;
    if (other.thread != thread || other.extent != extent || !has_block()) thread = unknown;
    if (other.device != device) device = unknown;
    if (other.level != level) level = wire::level::none;
    if (other.site != site) site = 0;
  }
};

}  // namespace devprint
