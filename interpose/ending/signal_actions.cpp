// The program's call is made first, and the result is then replaced. So the flags that are kept for
// it are the ones that libc and the kernel chose.
#include "ending/signal_actions.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <optional>

namespace devprint::signal_actions {
namespace {

std::atomic<sigaction_function> next_sigaction = sigaction;
std::atomic<const stand_in*> ours;
std::atomic<pid_t> owner;           // the process that may change `programs`
std::atomic<pid_t> holder;          // the thread that has the lock
std::array<action, NSIG> programs;  // for the signals that have our handler

int call_next(int number, const action* wanted, action* old) {
  return next_sigaction.load()(number, wanted, old);
}

// Does nothing in another process than the owner. It is recursive, as a sanitizer's signal() may
// call sigaction().
class change_lock {
 public:
  change_lock() {
    if (!is_owner_) return;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_);
    const pid_t self = gettid();
    for (; !holder.compare_exchange_strong(before_, self) && before_ != self; before_ = 0)
      sched_yield();
  }
  change_lock(const change_lock&) = delete;
  change_lock& operator=(const change_lock&) = delete;
  ~change_lock() {
    if (!is_owner_) return;
    holder = before_;
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

  // Returns what to install for now. With the true SIG_DFL, another thread's fault would end the
  // process at once.
  [[nodiscard]] sighandler_t for_now(int number, sighandler_t wanted) const {
    const bool is_replaced = is_owner_ && wanted == SIG_DFL && ours.load()->replaces(number, {});
    return is_replaced ? ours.load()->on_default : wanted;
  }

  void replace(int number) const {
    if (!is_owner_) return;
    const stand_in& rules = *ours;
    action chosen = installed(number);
    const sighandler_t seen = chosen.sa_handler;
    if (seen == rules.on_default) chosen.sa_handler = SIG_DFL;
    if (chosen.sa_sigaction == rules.on_signal || !rules.replaces(number, chosen)) return;
    programs[static_cast<size_t>(number)] = chosen;
    if (chosen.sa_handler == SIG_DFL) {
      sigfillset(&chosen.sa_mask);
      chosen.sa_flags = SA_ONSTACK | SA_RESTART;
    }
    chosen.sa_sigaction = rules.on_signal;
    chosen.sa_flags = (chosen.sa_flags | SA_SIGINFO) & ~static_cast<int>(SA_RESETHAND);
    // A call that began before take_over() has no lock, and may have come in between.
    if (action last{}; call_next(number, &chosen, &last) == 0 && last.sa_handler != seen)
      call_next(number, &last, nullptr);
  }

 private:
  const bool is_owner_ = owner == getpid();
  pid_t before_ = 0;
  sigset_t mask_{};
};

action as_program_sees(int number, action real) {
  const stand_in* const rules = ours;
  if (rules == nullptr) return real;
  // A child may have been forked in the middle of a change.
  if (real.sa_handler == rules->on_default) real.sa_handler = SIG_DFL;
  if (real.sa_sigaction != rules->on_signal) return real;
  action seen = programs[static_cast<size_t>(number)];
  // siginterrupt() changes this flag within libc.
  if (seen.sa_handler != SIG_DFL)
    seen.sa_flags = (seen.sa_flags & ~SA_RESTART) | (real.sa_flags & SA_RESTART);
  return seen;
}

}  // namespace

void set_next(sigaction_function next) { next_sigaction = next; }

void take_over(const stand_in& ours_from_now) {
  ours = &ours_from_now;
  holder = 0;  // a forked child lacks that thread
  owner = getpid();
  const change_lock lock;
  for (int number = 1; number < NSIG; ++number) lock.replace(number);
}

int set_action(int number, const action* wanted, action* old) {
  // A bad pointer faults outside the lock.
  auto chosen = wanted != nullptr ? std::optional(*wanted) : std::nullopt;
  action last{};
  {
    const change_lock lock;
    if (chosen) chosen->sa_handler = lock.for_now(number, chosen->sa_handler);
    if (const int result = call_next(number, chosen ? &*chosen : nullptr, &last)) return result;
    last = as_program_sees(number, last);
    if (chosen) lock.replace(number);
  }
  if (old != nullptr) *old = last;
  return 0;
}

sighandler_t set_handler(signal_function next, int number, sighandler_t wanted) {
  const change_lock lock;
  action last{};
  last.sa_handler = next(number, lock.for_now(number, wanted));
  if (last.sa_handler == SIG_ERR) return SIG_ERR;
  last = as_program_sees(number, last);
  lock.replace(number);
  return last.sa_handler;
}

action installed(int number) {
  action current{};
  call_next(number, nullptr, &current);
  return current;
}

action replaced(int number, bool uses_up) {
  const change_lock lock;
  const action found = programs[static_cast<size_t>(number)];
  if (uses_up && found.sa_handler != SIG_DFL && has_flag(found, SA_RESETHAND)) {
    action reset = found;
    reset.sa_handler = SIG_DFL;
    set_action(number, &reset, nullptr);
  }
  return found;
}

void give_way(int number) {
  const change_lock lock;
  pid_t self = getpid();
  owner.compare_exchange_strong(self, 0);
  const action true_default{};
  call_next(number, &true_default, nullptr);
}

}  // namespace devprint::signal_actions
