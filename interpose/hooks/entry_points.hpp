// The preload's exported functions, which are stubs in assembly, and what they call.
#pragma once

#include <span>

#include "hooks/real_dlsym.hpp"

namespace devprint {

// Each hooked symbol is exported as a jump through `target`, like a PLT entry. The stubs know no
// types, so the preload needs none of the runtimes' headers.
struct entry_point {
  void* target;  // at first, code that calls devprint_bind() and jumps to its result
  const char* symbol;
};

std::span<entry_point> entry_points();

}  // namespace devprint

extern "C" {

// Our dlsym, under a name that cannot bind to libc's.
[[gnu::visibility("hidden")]] void* devprint_dlsym(void* handle, const char* symbol);

// Returns the function to run for a call through `entry`.
void* devprint_bind(devprint::entry_point* entry);

// Returns the function to run for a call to dlsym, which the stub then jumps to. A call would not
// do: libc's dlsym interprets RTLD_NEXT and RTLD_DEFAULT by its return address.
devprint::dlsym_function devprint_choose_dlsym(void* handle, const char* symbol);
}
