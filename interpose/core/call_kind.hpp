// What a hooked call may do to the program's thread. It is a column of each hooks.def.
#pragma once

#include <cstdint>

namespace devprint {

enum class call_kind : uint8_t {
  other,
  wait,   // it blocks until earlier work has finished, or may
  async,  // it is meant not to block, though it can
  query,  // it never blocks, and a loop may poll it
  free,   // it waits, and a memory pool may call it under its own lock
};

}  // namespace devprint
