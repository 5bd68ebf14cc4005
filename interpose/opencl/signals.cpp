#include "opencl/signals.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

namespace devprint::opencl {
namespace {

constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT};

std::atomic<void (*)()> before_crash;
std::array<struct sigaction, NSIG> earlier_actions;

void on_crash(int number, siginfo_t* details, void* context) {
  const int saved = errno;
  before_crash.load()();
  errno = saved;
  const struct sigaction& earlier = earlier_actions[static_cast<size_t>(number)];
  if (earlier.sa_handler == SIG_DFL) {
    sigaction(number, &earlier, nullptr);
    raise(number);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, details, context);
  } else {
    earlier.sa_handler(number);
  }
}

}  // namespace

void call_before_crash(void (*first)()) {
  if (before_crash.load(std::memory_order_relaxed) != nullptr ||
      before_crash.exchange(first) != nullptr)
    return;
  for (const int number : crashes) {
    struct sigaction& earlier = earlier_actions[static_cast<size_t>(number)];
    if (sigaction(number, nullptr, &earlier) != 0 || earlier.sa_handler == SIG_IGN) continue;
    struct sigaction ours = earlier;
    ours.sa_sigaction = on_crash;
    ours.sa_flags |= SA_SIGINFO;
    sigaction(number, &ours, nullptr);
  }
}

}  // namespace devprint::opencl
