// Keeps a signal from acting on a thread that may hold one of devprint's locks.
#pragma once

#include <csignal>

namespace devprint {

// For a signal handler. Returns true if it should return at once, as a timer will send the signal
// again. When it then returns false, `details` is that of the first time.
//
// Only a signal from outside the process is postponed, as nobody can tell that it came a little
// later; only one at a time; and for about 0.1 s at most, as the thread may be blocked on a pipe.
bool postpone_while_inside(siginfo_t& details);

}  // namespace devprint
