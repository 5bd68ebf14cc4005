// Our handler stands in for the default action of each signal below. It also stands in front of the
// program's own handler of a crash or of a request to end, which may _exit() or raise the signal
// again. An ignored signal stays ignored, and a handler that is installed later replaces ours.
#include "output/fatal_signals.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <mutex>
#include <span>
#include <utility>

#include "output/inside.hpp"
#include "output/last_text.hpp"
#include "output/postponed_signal.hpp"
#include "output/process_local.hpp"

namespace devprint {
namespace {

using action = struct sigaction;
using outlook = last_text::outlook;

constexpr std::array crashes = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
constexpr std::array requests_to_end = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
// Not SIGPIPE, the profiling timers or the real-time signals: libraries claim those, or ignore
// them, only if they find the default action.
constexpr std::array others = {SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU,
                               SIGXFSZ, SIGIO,   SIGPWR,  SIGSTKFLT};

bool is_among(std::span<const int> numbers, int number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

struct watched_signal {
  action earlier;
  std::atomic<bool> was_handled;
};
std::array<watched_signal, NSIG> watched;

// The process that a thread is about to end. A forked child inherits this.
std::atomic<pid_t> doomed;

bool has_flag(const action& given, unsigned flag) {
  return (static_cast<unsigned>(given.sa_flags) & flag) != 0;
}

action action_of(int number) {
  action current{};
  sigaction(number, nullptr, &current);
  return current;
}

// Returns whether there was another.
bool restore_default(int number) {
  action chosen{};
  action replaced{};
  chosen.sa_handler = SIG_DFL;
  sigaction(number, &chosen, &replaced);
  return replaced.sa_handler != SIG_DFL;
}

// The signal is blocked until the handler returns, so a core shows the code that was interrupted.
// `details` is null unless it and `context` are the kernel's.
void end_process(int number, siginfo_t* details, void* context) {
  if (details != nullptr && doomed.exchange(getpid()) == getpid()) yield_to_fatal_signal();
  last_text::write(outlook::ends);
  restore_default(number);
  if (details == nullptr ||
      syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, details) != 0)
    raise(number);
  // sigsuspend() and its kin would block it again.
  if (details != nullptr) sigdelset(&static_cast<ucontext_t*>(context)->uc_sigmask, number);
}

void write_before_handler(int number, watched_signal& entry) {
  const bool is_one_shot = has_flag(entry.earlier, SA_RESETHAND);
  if (is_among(requests_to_end, number)) {
    // LLVM's one-shot handler raises the signal again, and only SIGINT does Python then survive.
    return last_text::write(is_one_shot && number != SIGINT ? outlook::ends : outlook::may_go_on);
  }
  // A JVM or a garbage collector repairs a fault and goes on, for which it asks for the address.
  // A handler that does not ask, such as faulthandler's, reports a crash, until it proves
  // otherwise.
  if (number == SIGABRT || is_one_shot ||
      (!has_flag(entry.earlier, SA_SIGINFO) && !entry.was_handled.exchange(true)))
    last_text::write(outlook::ends);
}

void on_signal(int number, siginfo_t* details, void* context) {
  const int saved = errno;
  watched_signal& entry = watched[static_cast<size_t>(number)];
  const bool is_crash = is_among(crashes, number);
  // Otherwise a later handler is calling the one that it replaced, maybe with only the number.
  const action current = action_of(number);
  const bool is_direct = current.sa_sigaction == on_signal;
  siginfo_t* const known = is_direct && has_flag(current, SA_SIGINFO) ? details : nullptr;

  if (known != nullptr && !is_crash && postpone_while_inside(*known)) {
    // It comes again.
  } else if (entry.earlier.sa_handler != SIG_DFL) {
    write_before_handler(number, entry);
    if (!is_direct || !has_flag(entry.earlier, SA_RESETHAND) || restore_default(number)) {
      errno = saved;
      has_flag(entry.earlier, SA_SIGINFO) ? entry.earlier.sa_sigaction(number, details, context)
                                          : entry.earlier.sa_handler(number);
      // It has given up, and the fault will happen again.
      if (is_crash && action_of(number).sa_handler == SIG_DFL) last_text::write(outlook::ends);
    } else {
      end_process(number, known, context);  // another thread has had the one shot
    }
  } else if (is_direct || is_crash) {
    end_process(number, known, context);
  } else if (is_among(requests_to_end, number)) {
    // That handler would not have called SIG_DFL, so it is left to decide.
    last_text::write(outlook::may_go_on);
  }
  errno = saved;
}

void install(int number, bool over_default, bool over_handler) {
  action ours = action_of(number);
  const bool is_default = ours.sa_handler == SIG_DFL;
  if (ours.sa_handler == SIG_IGN || !(is_default ? over_default : over_handler)) return;
  watched[static_cast<size_t>(number)].earlier = ours;
  if (is_default) {
    sigfillset(&ours.sa_mask);
    ours.sa_flags = SA_ONSTACK | SA_RESTART;
  }
  ours.sa_sigaction = on_signal;
  // The handler resets itself once the text is out, or a second thread's fault would cut it short.
  ours.sa_flags = (ours.sa_flags | SA_SIGINFO) & ~static_cast<int>(SA_RESETHAND);
  sigaction(number, &ours, nullptr);
}

void install_all() {
  // A container's first process is not ended by a signal that is sent to it.
  const bool default_ends = getpid() != 1;
  for (const int number : crashes) install(number, true, true);
  for (const int number : requests_to_end) install(number, default_ends, true);
  for (const int number : others) install(number, default_ends, false);
}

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
  // A forked child needs a thread of its own, but has the handlers.
  static bool is_installed = false;
  if (!own.is_done && process_local<last_text>().start() && !std::exchange(is_installed, true))
    install_all();
  own.is_done = true;
}

void yield_to_fatal_signal() {
  using clock = std::chrono::steady_clock;
  if (doomed != getpid()) return;
  // A debugger can discard the signal.
  const auto give_up = clock::now() + std::chrono::seconds(2);
  while (clock::now() < give_up) last_text::nap();
}

}  // namespace devprint
