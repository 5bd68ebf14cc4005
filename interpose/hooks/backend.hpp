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
  // How the file name of the library that exports those functions begins.
  std::string_view library;
  // After a late attach: one line on what it was too late for, or null.
  const char* (*missed)() = nullptr;
};

}  // namespace devprint
