// Puts a handler of ours in place of some of the program's signal actions, where the program cannot
// see it. Everything here is async-signal-safe. A child process only reads this state, which vfork
// shares, until it calls take_over() itself.
#pragma once

#include <csignal>

namespace devprint::signal_actions {

using action = struct sigaction;
using handler = void (*)(int, siginfo_t*, void*);
using sigaction_function = int (*)(int, const action*, action*);
using signal_function = sighandler_t (*)(int, sighandler_t);

inline bool has_flag(const action& given, unsigned flag) {
  return (static_cast<unsigned>(given.sa_flags) & flag) != 0;
}

struct stand_in {
  bool (*replaces)(int number, const action& programs);
  handler on_signal;
  // Is installed for a moment when the program asks for SIG_DFL, with the program's flags.
  sighandler_t on_default;
};

// Names the sigaction() that comes after the preload's.
void set_next(sigaction_function next);

// Applies `ours`, which must never be destroyed, to the present actions and to all later ones.
void take_over(const stand_in& ours);

// The program's sigaction(), and its call of `next`, which is signal() or one of its kin.
int set_action(int number, const action* wanted, action* old);
sighandler_t set_handler(signal_function next, int number, sighandler_t wanted);

// What the kernel has.
action installed(int number);

// The program's action that ours replaced. With `uses_up`, a one-shot handler is reset, as the
// kernel would have done.
action replaced(int number, bool uses_up);

// Installs the true SIG_DFL, and replaces no more actions.
void give_way(int number);

}  // namespace devprint::signal_actions
