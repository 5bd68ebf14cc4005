#include "ending/postponed_signal.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

#include "support/catch.hpp"
#include "support/notice.hpp"

namespace devprint {
namespace {

std::atomic<pid_t> sender;  // of the signal that has acted
std::atomic<bool> acted_inside;

void watch_signal() {
  sender = 0;
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int /*number*/, siginfo_t* details, void* /*context*/) {
    if (postpone_while_inside(*details)) return;
    acted_inside = is_inside_devprint();
    sender = details->si_pid;
  };
  sigaction(SIGUSR1, &action, nullptr);
}

pid_t signal_from_child() {
  const pid_t child = fork();
  if (child == 0) _exit(kill(getppid(), SIGUSR1));
  waitpid(child, nullptr, 0);
  return child;
}

void await_signal() {
  for (int naps = 0; sender == 0 && naps < 5000; ++naps) usleep(1000);
}

TEST_CASE("a signal acts once the thread has left devprint") {
  watch_signal();
  pid_t child = 0;
  guarded([&] { child = signal_from_child(); });
  await_signal();
  CHECK(sender == child);
  CHECK(!acted_inside);
}

TEST_CASE("a signal acts even if the thread stays inside devprint") {
  watch_signal();
  guarded([] {
    const pid_t child = signal_from_child();
    await_signal();
    CHECK(sender == child);
  });
}

TEST_CASE("a signal from the process itself acts at once") {
  watch_signal();
  guarded([] {
    raise(SIGUSR1);
    CHECK(sender == getpid());
  });
}

}  // namespace
}  // namespace devprint
