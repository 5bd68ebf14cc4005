// Leads each library to its own runtime. The loader binds every library to the preload's exports,
// and an export has only one target: the function in the global scope. A library that would have
// reached another is given a spare stub as it loads. So no call has to find out who made it, which
// a tail call or a function pointer would hide.
#pragma once

#include "preload/entry_points.hpp"
#include "support/elf_image.hpp"

namespace devprint {

// Whether the loader binds references to `symbol` to the preload's export.
bool binds_to_us(const char* symbol);

// The stub that `caller` needs in place of an export, or null if the export will do.
void* route(const elf_image& caller, symbol_name wanted, bool is_lazy);

// The runtime's function for an entry's first call, or null. Its library is kept loaded, unless
// it is global and the callers hold it.
void* resolve(entry_point& entry);

}  // namespace devprint
