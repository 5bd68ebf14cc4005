// Has a signal that ends the process write devprint's text first, and then do what it would have.
#pragma once

namespace devprint {

// Call it once text may arrive. The first call starts a thread and installs the handlers; the rest
// cost two loads.
void watch_fatal_signals();

// Has the text written before _exit() or its kin. It does nothing in a process that has not called
// watch_fatal_signals() itself. Async-signal-safe.
void before_sudden_exit();

// If a fatal signal is waiting on another thread for the text, lets that be what ends the process.
void yield_to_fatal_signal();

}  // namespace devprint
