// What a stream's manipulators have set.
#pragma once

#include "host/token_reader.hpp"

namespace devprint {

class stream_state {
 public:
  using setting = wire::stream_setting;

  bool operator==(const stream_state&) const = default;

  [[nodiscard]] uint32_t get(setting which) const {
    return static_cast<uint32_t>((bits_ & wire::mask_of(which)) >> static_cast<uint32_t>(which));
  }
  [[nodiscard]] bool has(setting which) const { return get(which) != 0; }

  void apply(wire::settings_change change) {
    bits_ = (bits_ & ~change.mask) | (change.bits & change.mask);
  }

  // A width is for one value.
  void reset_width() { bits_ &= ~wire::mask_of(setting::width); }

 private:
  wire::u64 bits_ = wire::u64{6} << static_cast<uint32_t>(setting::precision) |
                    wire::u64{' '} << static_cast<uint32_t>(setting::fill);
};

}  // namespace devprint
