// What the core library needs of each backend.
#pragma once

#include <span>

#include "hooks/hook.hpp"

namespace devprint {

// Each defines one of these, as devprint::NAME::definition.
struct backend {
  std::span<const hook> hooks;
  // Called with each of the runtime's functions before it is wrapped.
  void (*attach)(void* function);
};

}  // namespace devprint
