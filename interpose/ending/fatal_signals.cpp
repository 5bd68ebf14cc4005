// Our handler stands in for the default action of each signal below. A handler of the program's
// ends the process by _exit() or by that action, and the text is written then.
#include "ending/fatal_signals.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <span>

#include "ending/last_text.hpp"
#include "ending/postponed_signal.hpp"
#include "ending/signal_actions.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

using signal_actions::action;
using signal_actions::has_flag;
using outlook = last_text::outlook;

constexpr std::array crashes = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
constexpr std::array requests_to_end = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
// Not SIGPIPE, which our own writes raise, nor the signals that profilers and runtimes claim.
constexpr std::array others = {SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU,
                               SIGXFSZ, SIGIO,   SIGPWR,  SIGSTKFLT};

bool is_among(std::span<const int> numbers, int number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

// The process that a thread is about to end. A forked child inherits this.
std::atomic<pid_t> doomed;

bool needs_our_handler(int number, const action& programs) {
  const bool is_crash = is_among(crashes, number);
  const bool is_request = is_among(requests_to_end, number);
  if (programs.sa_handler == SIG_IGN || !(is_crash || is_request || is_among(others, number)))
    return false;
  // A container's first process is not ended by a signal that is sent to it.
  if (programs.sa_handler == SIG_DFL) return is_crash || getpid() != 1;
  // The kernel and abort() restore the default action with no call that we see. A request to end
  // must wait for our locks, or its handler could not have the text written.
  return has_flag(programs, SA_RESETHAND) || number == SIGABRT || is_request;
}

// The signal is blocked until the handler returns, so a core shows the code that was interrupted.
// `details` is null unless it and `context` are the kernel's.
void end_process(int number, siginfo_t* details, void* context) {
  if (details != nullptr && doomed.exchange(getpid()) == getpid()) yield_to_fatal_signal();
  last_text::write(outlook::ends);
  signal_actions::give_way(number);
  if (details == nullptr ||
      syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, details) != 0)
    raise(number);
  // sigsuspend() and its kin would block it again.
  if (details != nullptr) sigdelset(&static_cast<ucontext_t*>(context)->uc_sigmask, number);
}

void on_signal(int number, siginfo_t* details, void* context) {
  const int saved = errno;
  const bool is_crash = is_among(crashes, number);
  // Otherwise the caller is a handler that got ours past the preload, as by a system call.
  const action current = signal_actions::installed(number);
  const bool is_direct = current.sa_sigaction == on_signal;
  siginfo_t* const known = is_direct && has_flag(current, SA_SIGINFO) ? details : nullptr;

  if (known != nullptr && !is_crash && postpone_while_inside(*known)) {
    // It comes again.
  } else if (const action programs = signal_actions::replaced(number, is_direct);
             programs.sa_handler != SIG_DFL) {
    const bool may_be_abort = number == SIGABRT && (known == nullptr || known->si_code == SI_TKILL);
    errno = saved;
    programs.sa_sigaction(number, details, context);  // the kernel too passes all three to any
    if (may_be_abort) last_text::write(outlook::ends);
    return;
  } else if (is_direct || is_crash) {
    end_process(number, known, context);
  } else if (is_among(requests_to_end, number)) {
    // That handler would not have called SIG_DFL, so it is left to decide.
    last_text::write(outlook::may_go_on);
  }
  errno = saved;
}

constexpr signal_actions::stand_in stand_in = {
    .replaces = needs_our_handler,
    .on_signal = on_signal,
    .on_default = [](int number) { end_process(number, nullptr, nullptr); },
};

struct setup {
  std::mutex mutex;
  std::atomic<bool> is_done;
};

}  // namespace

// Every caller waits until it is done, as its kernel may fault right after it has printed.
void watch_fatal_signals() {
  auto& own = process_local<setup>();
  if (own.is_done) return;
  const std::lock_guard lock(own.mutex);
  if (!own.is_done && process_local<last_text>().start()) {
    signal_actions::take_over(stand_in);
    std::at_quick_exit(before_sudden_exit);
  }
  own.is_done = true;
}

void before_sudden_exit() {
  last_text::write(outlook::ends);
  yield_to_fatal_signal();
}

void yield_to_fatal_signal() {
  using clock = std::chrono::steady_clock;
  if (doomed != getpid()) return;
  // A debugger can discard the signal.
  const auto give_up = clock::now() + std::chrono::seconds(2);
  while (clock::now() < give_up) last_text::nap();
}

}  // namespace devprint
