#include "opencl/signals.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "opencl/collector.hpp"

namespace devprint::opencl {
namespace {

constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT};
constexpr std::array requests_to_end = {SIGINT, SIGTERM};

std::atomic<bool> installed;
std::array<struct sigaction, NSIG> earlier_actions;

// A forked child has no collector, and must not make one here.
void deliver() {
  const int saved = errno;
  if (auto* const text = process_local_if_made<collector>()) text->deliver_after_fault();
  errno = saved;
}

void on_crash(int number, siginfo_t* details, void* context) {
  deliver();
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

void on_request_to_end(int number, siginfo_t* details, void* context) {
  // A later handler may call the one that it replaced, which it would not have done for SIG_DFL.
  struct sigaction current{};
  sigaction(number, nullptr, &current);
  const bool was_default = earlier_actions[static_cast<size_t>(number)].sa_handler == SIG_DFL;
  const bool replaced = current.sa_sigaction != on_request_to_end && current.sa_handler != SIG_DFL;
  if (!was_default || !replaced) on_crash(number, details, context);
}

// LLVM, once a runtime has compiled with it, stands in front of the default action: its handler
// removes temporary files, restores the earlier action and raises the signal again.
bool ends_process(const struct sigaction& action) {
  Dl_info place{};
  return action.sa_handler == SIG_DFL ||
         (dladdr(reinterpret_cast<void*>(action.sa_handler), &place) != 0 &&
          std::string_view(place.dli_fname).find("libLLVM") != std::string_view::npos);
}

template <class Test>
void install(int number, void (*handler)(int, siginfo_t*, void*), Test replaces) {
  struct sigaction& earlier = earlier_actions[static_cast<size_t>(number)];
  if (sigaction(number, nullptr, &earlier) != 0 || !replaces(earlier)) return;
  struct sigaction ours = earlier;
  ours.sa_sigaction = handler;
  ours.sa_flags |= SA_SIGINFO;
  sigaction(number, &ours, nullptr);
}

}  // namespace

void deliver_before_crash() {
  if (installed.load(std::memory_order_relaxed) || installed.exchange(true)) return;
  for (const int number : crashes)
    install(number, on_crash, [](const auto& earlier) { return earlier.sa_handler != SIG_IGN; });
  for (const int number : requests_to_end) install(number, on_request_to_end, ends_process);
}

}  // namespace devprint::opencl
