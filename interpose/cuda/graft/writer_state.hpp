// The device memory that the grafted vprintf works with: one writer_state for each context.
#pragma once

#include <devprint/wire.hpp>

namespace devprint::cuda {

// The most stack that the writer takes.
constexpr wire::u32 writer_stack_bytes = 448;

// Where one warp at a time keeps the part of its stack that it has lent to the writer.
struct stack_locker {
  static constexpr wire::u32 lanes = 32;

  // These count lanes. A warp's turn comes when all that arrived before it have departed.
  wire::u64 arrivals;
  wire::u64 departures;
  wire::u32 kept[lanes][writer_stack_bytes / sizeof(wire::u32)];
};

// All but `ring` starts as zeros.
struct writer_state {
  static constexpr wire::u32 locker_count = 64;

  wire::device_state ring;  // first, as the device headers point at the same address
  stack_locker lockers[locker_count];
};

}  // namespace devprint::cuda
