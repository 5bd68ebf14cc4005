// The preload's exported functions, which are stubs in assembly, and what they call.
#pragma once

#include "support/real_dlsym.hpp"

namespace devprint {

// Each hooked symbol is exported as a jump through `target`, like a PLT entry. The stubs know no
// types, so the preload needs none of the runtimes' headers.
struct entry_point {
  void* target;  // at first devprint_unbound
  const char* symbol;
  void* real;  // the runtime's function, once it is known
};

// That of an exported symbol, or else null.
entry_point* exported_entry(const char* symbol);

// A stub with no name, for callers whose function is not the one that the export reaches.
struct spare_entry : entry_point {
  const char* version;  // of `real`
  bool is_lazy;         // a global function that is there at the first call comes before `real`
  bool is_held;         // its callers keep the library of `real` loaded by themselves
};

// The stub of the spare entry that equals `wanted`, which is made if there is none. It binds anew,
// as its library may have been closed and opened again. Null if all are in use. Thread-safe.
void* spare_stub(const spare_entry& wanted);

// Null if `entry` is that of an export.
const spare_entry* as_spare(const entry_point& entry);

}  // namespace devprint

extern "C" {

// Our dlsym, under a name that cannot bind to libc's.
[[gnu::visibility("hidden")]] void* devprint_dlsym(void* handle, const char* symbol);

// Calls devprint_bind() and jumps to its result.
[[gnu::visibility("hidden")]] void devprint_unbound();

// Returns the function to run for a call through `entry`.
void* devprint_bind(devprint::entry_point* entry);

// Returns the function to run for a call to dlsym, which the stub then jumps to. A call would not
// do: libc's dlsym interprets RTLD_NEXT and RTLD_DEFAULT by its return address.
devprint::dlsym_function devprint_choose_dlsym(void* handle, const char* symbol);
}
