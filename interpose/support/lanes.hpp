// Sets of the lanes of a warp, as bits.
#pragma once

#include <bit>
#include <cstdint>

namespace devprint {

using lane_mask = uint64_t;

constexpr uint32_t most_lanes = 64;
constexpr lane_mask all_lanes = ~lane_mask{0};

constexpr lane_mask only_lane(uint32_t lane) { return lane_mask{1} << lane; }
constexpr uint32_t lowest_lane(lane_mask lanes) {
  return static_cast<uint32_t>(std::countr_zero(lanes));
}
constexpr uint32_t count_lanes(lane_mask lanes) {
  return static_cast<uint32_t>(std::popcount(lanes));
}
// The lanes below the lowest of `lanes`; all if it is empty.
constexpr lane_mask lanes_below(lane_mask lanes) { return (lanes - 1) & ~lanes; }

// Calls use(lane) in rising order.
template <class Use>
[[gnu::always_inline]] inline void for_each_lane(lane_mask lanes, Use use) {
  for (; lanes != 0; lanes &= lanes - 1) use(lowest_lane(lanes));
}

}  // namespace devprint
