// What the preload exports to the Python package.
#pragma once

#pragma GCC visibility push(default)
extern "C" {

// Call with the GIL. Installs the hooks unless this library was preloaded, and loads the module
// _devprint_bridge. Returns what it was too late for, "" if nothing, or null if it cannot work.
const char* devprint_python_start(bool preloaded);

// Passes on the text that has arrived. With `wait`, first waits for kernels that are printing.
void devprint_python_flush(bool wait);
}
#pragma GCC visibility pop
