// The one function that the core library exports to the preload.
#pragma once

// Returns what to call in place of `real`, a runtime's function named `symbol`.
extern "C" [[gnu::visibility("default")]] void* devprint_wrap(const char* symbol, void* real);
