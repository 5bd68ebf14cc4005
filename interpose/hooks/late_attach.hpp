// Puts the hooks into a process that did not preload devprint, as %load_ext must.
#pragma once

#include <span>

#include "hooks/backend.hpp"

namespace devprint {

// Redirects the hooked functions, dlsym and those of endings.hpp, in every library that is loaded.
// `dlsym_entry` is the preload's. Returns a function for that to call, which does the same for
// libraries loaded since: nothing in a new library runs, past its constructors, until somebody
// looks up a symbol in it.
auto attach_late(std::span<const backend* const> backends, void* dlsym_entry) -> void (*)();

}  // namespace devprint
