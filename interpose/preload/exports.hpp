// What the preload exports to <devprint/devprint.h> and to the Python package.
#pragma once

struct devprint_api;

#pragma GCC visibility push(default)
extern "C" {

// Installs the hooks if this library was loaded too late for the loader to bind them.
void devprint_attach_v1();

// Does that too. Returns null if the library cannot work.
const devprint_api* devprint_api_v1();

// Call with the GIL. Installs the hooks likewise, and loads the module
// _devprint_bridge. Returns what it was too late for, "" if nothing, or null if it cannot work.
const char* devprint_python_start();

// Passes on the text that has arrived. With `wait`, first waits for kernels that are printing.
void devprint_python_flush(bool wait);
}
#pragma GCC visibility pop
