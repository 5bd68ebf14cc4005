// glibc's timer_create may allocate, so this makes the system calls itself.
#include "ending/postponed_signal.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

#include "support/inside.hpp"

namespace devprint {
namespace {

constexpr int most_tries = 200;
constexpr itimerspec delay = {.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = 500'000}};

struct {
  std::atomic<bool> is_taken;
  siginfo_t details;
  int timer;
  int tries;
} postponed;

bool is_from_outside(const siginfo_t& details) {
  return details.si_code == SI_KERNEL ||
         ((details.si_code == SI_USER || details.si_code == SI_QUEUE) &&
          details.si_pid != getpid());
}

bool begin_postponing(const siginfo_t& details) {
  if (postponed.is_taken.exchange(true)) return false;
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = details.si_signo;
  event.sigev_value.sival_ptr = &postponed;
  postponed.details = details;
  postponed.tries = 0;
  const bool has_timer = syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &postponed.timer) == 0;
  postponed.is_taken = has_timer;
  return has_timer;
}

}  // namespace

bool postpone_while_inside(siginfo_t& details) {
  const bool is_inside = this_thread_state() == thread_state::inside;
  const bool is_repeat = details.si_code == SI_TIMER && details.si_value.sival_ptr == &postponed;
  if (!is_repeat && !(is_inside && is_from_outside(details) && begin_postponing(details)))
    return false;
  if (is_inside && ++postponed.tries <= most_tries &&
      syscall(SYS_timer_settime, postponed.timer, 0, &delay, nullptr) == 0)
    return true;
  details = postponed.details;
  syscall(SYS_timer_delete, postponed.timer);
  postponed.is_taken = false;
  return false;
}

}  // namespace devprint
