// These run in signal handlers, after vfork and while a sanitizer starts. So they never call the
// loader, and never load the core.
#include "preload/endings.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "hooks/core.hpp"
#include "preload/providers.hpp"

namespace devprint {
namespace {

const core_api* loaded = nullptr;

const core_api* core() { return __atomic_load_n(&loaded, __ATOMIC_ACQUIRE); }

// The function that the program would have called without the preload.
template <class Function>
struct next_function {
  const char* symbol;
  Function cached = nullptr;

  Function get() {
    Function found = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (found == nullptr) {
      found = reinterpret_cast<Function>(find_up_to_libc(symbol));
      __atomic_store_n(&cached, found, __ATOMIC_RELAXED);
    }
    return found;
  }
};

constinit next_function<signal_actions::sigaction_function> next_sigaction{"sigaction"};

void before_exit() {
  if (core() != nullptr) core()->before_sudden_exit();
}

}  // namespace

void send_endings_to(const core_api& core) {
  core.set_next_sigaction(next_sigaction.get());
  __atomic_store_n(&loaded, &core, __ATOMIC_RELEASE);
}

}  // namespace devprint

#define DEVPRINT_SIGNAL(name)                                                                 \
  sighandler_t name(int number, sighandler_t wanted) noexcept {                               \
    static constinit devprint::next_function<devprint::signal_actions::signal_function> next{ \
        #name};                                                                               \
    const devprint::core_api* const core = devprint::core();                                  \
    return core != nullptr ? core->set_handler(next.get(), number, wanted)                    \
                           : next.get()(number, wanted);                                      \
  }

#define DEVPRINT_EXIT(name, ...)                                         \
  void name(int status) __VA_ARGS__ {                                    \
    static constinit devprint::next_function<void (*)(int)> next{#name}; \
    devprint::before_exit();                                             \
    next.get()(status);                                                  \
    __builtin_unreachable();                                             \
  }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int sigaction(int number, const struct sigaction* wanted, struct sigaction* old) noexcept {
  const devprint::core_api* const core = devprint::core();
  return (core != nullptr ? core->set_action : devprint::next_sigaction.get())(number, wanted, old);
}

DEVPRINT_SIGNAL(signal)
DEVPRINT_SIGNAL(bsd_signal)
DEVPRINT_SIGNAL(ssignal)
DEVPRINT_SIGNAL(sysv_signal)
DEVPRINT_SIGNAL(__sysv_signal)  // what signal() is in strict ISO C

DEVPRINT_EXIT(_exit)
DEVPRINT_EXIT(_Exit, noexcept)

// AddressSanitizer calls this before its report, after which it exits by a system call of its own.
void __asan_on_error() {
  devprint::before_exit();
  if (void* const next = devprint::find_up_to_libc("__asan_on_error"))
    reinterpret_cast<void (*)()>(next)();
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
