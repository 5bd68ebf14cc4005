// The device memory that the grafted vprintf works with: one writer_state for each context.
#pragma once

#include <devprint/wire.hpp>

namespace devprint::cuda {

// The most stack that the writer takes.
constexpr wire::u32 writer_stack_bytes = 448;

// Where lanes keep the part of their stack that they have lent to the writer.
struct stack_locker {
  static constexpr wire::u32 lanes = 32;

  alignas(8) wire::u32 taken;  // a bit for each lane's part
  alignas(8) wire::u32 kept[lanes][writer_stack_bytes / sizeof(wire::u32)];
};

struct writer_state {
  static constexpr wire::u32 locker_count = 61;  // a prime, with which all of this is under 1 MiB

  wire::device_state ring;  // first, as the device headers point at the same address
  stack_locker lockers[locker_count];
};
static_assert(sizeof(writer_state) < 1 << 20);

}  // namespace devprint::cuda
