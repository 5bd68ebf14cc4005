// What the core library offers the preload, and what it needs of each backend.
#pragma once

#include <span>

#include "hooks/hook.hpp"

namespace devprint {

struct backend {
  std::span<const hook> hooks;
  // Called with each of the runtime's functions before it is wrapped.
  void (*attach)(void* function);
};

extern const backend cuda_backend;

}  // namespace devprint
