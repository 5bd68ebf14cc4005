// Typed hooks. A backend lists them in a hooks.def.
#pragma once

#include <array>
#include <atomic>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/call_kind.hpp"
#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"

namespace devprint {

struct hook {
  const char* symbol;
  // Returns a function of the same type that runs the hook around `real`.
  void* (*wrap)(void* real);
};

// The runtime's function, as a handler receives it.
template <class Function>
struct real_function {
  Function function;
  call_kind kind;
  bool per_thread;  // this variant takes a null stream for the calling thread's own

  template <class... Args>
  auto operator()(Args... args) const {
    return function(args...);
  }
};

// The last argument of type T, or else T{}.
template <class T, class... Args>
T argument_of_type(Args... args) {
  T found{};
  [[maybe_unused]] const auto consider = [&](auto argument) {
    if constexpr (std::is_same_v<decltype(argument), T>) found = argument;
  };
  (consider(args), ...);
  return found;
}

namespace detail {

template <class Function, class Handler>
class wrappers;

// One symbol can stand for several functions: the runtime's, and that of another preload, which
// looks up the runtime's through us. Each gets a wrapper of its own, or they would call in a
// circle.
template <class Result, class... Args, class Handler>
class wrappers<Result (*)(Args...), Handler> {
 public:
  static void* wrap(void* real) {
    constexpr std::array<function, slot_count> all = {call<0>, call<1>, call<2>, call<3>};
    for (const function wrapper : all) {
      if (real == reinterpret_cast<void*>(wrapper)) return real;
    }
    for (size_t slot = 0; slot < slot_count; ++slot) {
      void* held = nullptr;
      if (reals[slot].compare_exchange_strong(held, real) || held == real)
        return reinterpret_cast<void*>(all[slot]);
    }
    notice_text(
        "too many libraries provide the same GPU function; output through the last may be late");
    return real;
  }

 private:
  using function = Result (*)(Args...);
  static constexpr size_t slot_count = 4;

  [[gnu::noinline]] static Result handle(Args... args, size_t slot) {
    return Handler{}(reinterpret_cast<function>(reals[slot].load(std::memory_order_acquire)),
                     args...);
  }

  template <size_t Slot>
  static Result call(Args... args) {
    return handle(args..., Slot);
  }

  static inline std::array<std::atomic<void*>, slot_count> reals{};
};

template <class Function, class Handler>
constexpr hook make_hook(const char* symbol, Handler /*handler*/) {
  return {symbol, wrappers<Function, Handler>::wrap};
}

constexpr bool is_per_thread(std::string_view symbol) {
  return symbol.ends_with("_ptsz") || symbol.ends_with("_ptds") || symbol.ends_with("_spt");
}

}  // namespace detail
}  // namespace devprint

// Makes a line of a hooks.def an element of an array of hooks.
#define DEVPRINT_HOOK_ROW(symbol, Function, kind, handler)                                       \
  ::devprint::detail::make_hook<Function>(symbol, [](auto real, auto... args) {                  \
    constexpr bool per_thread = ::devprint::detail::is_per_thread(symbol);                       \
    if constexpr (call_kind::kind != call_kind::other) ::devprint::note_host_text();             \
    return handler(::devprint::real_function<decltype(real)>{real, call_kind::kind, per_thread}, \
                   args...);                                                                     \
  }),
