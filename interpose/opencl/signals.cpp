#include "opencl/signals.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "opencl/collector.hpp"

namespace devprint::opencl {
namespace {

constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT};

std::atomic<bool> installed;
std::array<struct sigaction, NSIG> earlier_actions;

void on_crash(int number, siginfo_t* details, void* context) {
  const int saved = errno;
  process_local<collector>().deliver_after_fault();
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

void deliver_before_crash() {
  if (installed.load(std::memory_order_relaxed) || installed.exchange(true)) return;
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
