// Has a signal that ends the process write devprint's text first, and then do what it would have.
#pragma once

namespace devprint {

// Call it once text may arrive. The first call starts a thread and installs the handlers; the rest
// cost two loads.
void watch_fatal_signals();

// If a fatal signal is waiting on another thread for the text, lets that be what ends the process.
void yield_to_fatal_signal();

}  // namespace devprint
