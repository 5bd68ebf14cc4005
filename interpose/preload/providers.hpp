// Finds the function that the loader would have chosen without the preload.
#pragma once

#include "support/elf_image.hpp"

namespace devprint {

link_map* this_library();

bool is_ours(const void* function);

// In the global scope, after the preload.
definition find_global(symbol_name wanted);

// Among the libraries that came in with the same dlopen as `caller`, and all that they need. It
// opens none of them, which could run their constructors out of turn.
definition find_local(const elf_image& caller, symbol_name wanted);

// In `caller` and all that it needs, which stay loaded as long as it does.
definition find_needed(const elf_image& caller, symbol_name wanted);

// The same for the program.
definition find_linked(symbol_name wanted);

// For a caller that is not known: the global function, or else the first that was loaded.
void* find_any(const char* symbol);

// For a function of libc's: the first after the preload, or the first of all if the preload comes
// after libc. Unlike dlsym, it is async-signal-safe and leaves dlerror() alone.
void* find_up_to_libc(const char* symbol);

// Keeps the library that has `function` loaded for good. Returns false if it has already gone.
bool keep_loaded(const void* function);

}  // namespace devprint
