// Runs a step of ours before a callback that the program has queued on a stream. The callback tells
// the host that earlier kernels have finished, so their text must come first.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "output/notice.hpp"
#include "output/process_local.hpp"

namespace devprint {

struct callback_step {
  // Takes false if the runtime tells the callback of an error. If empty, nothing is added.
  std::function<void(bool succeeded)> run;
  // A graph that captures a callback may run it any number of times. Such steps are kept for good,
  // one for each callback and user data, and so must all be alike.
  bool repeats = false;
};

namespace detail {

// CUDA's and HIP's callbacks take either (data) or (stream, status, data).
template <class... Args>
struct wrapped_callback {
  void (*function)(Args...);
  void* data;
  callback_step step;

  struct repeating {
    std::mutex mutex;
    std::map<std::pair<void*, void*>, wrapped_callback> known;
  };

  static void run(Args... args) {
    std::tuple<Args...> arguments(args...);
    void*& user_data = std::get<sizeof...(Args) - 1>(arguments);
    auto* const self = static_cast<wrapped_callback*>(user_data);
    const std::unique_ptr<wrapped_callback> owner(self->step.repeats ? nullptr : self);
    bool succeeded = true;
    if constexpr (sizeof...(Args) == 3) succeeded = static_cast<int>(std::get<1>(arguments)) == 0;
    guarded([&] { self->step.run(succeeded); });
    user_data = self->data;
    std::apply(self->function, arguments);
  }
};

}  // namespace detail

// Returns enqueue(callback, data), which is the runtime's call, with make_step()'s step added.
template <class... Args, class MakeStep, class Enqueue>
auto enqueue_callback(void (*function)(Args...), void* data, MakeStep make_step, Enqueue enqueue) {
  using wrapped = detail::wrapped_callback<Args...>;
  std::unique_ptr<wrapped> single;
  wrapped* chosen = nullptr;
  guarded([&] {
    wrapped made{function, data, make_step()};
    if (function == nullptr || !made.step.run) return;
    if (made.step.repeats) {
      auto& kept = process_local<typename wrapped::repeating>();
      const std::lock_guard lock(kept.mutex);
      chosen =
          &kept.known.try_emplace({reinterpret_cast<void*>(function), data}, made).first->second;
    } else {
      single = std::make_unique<wrapped>(made);
      chosen = single.get();
    }
  });
  if (chosen == nullptr) return enqueue(function, data);
  const auto result = enqueue(wrapped::run, chosen);
  if (static_cast<int>(result) == 0) std::ignore = single.release();  // run() frees it
  return result;
}

// Undoes that, for a runtime's call that hands a callback back.
template <class... Args>
void unwrap_callback(void (*&function)(Args...), void*& data) {
  using wrapped = detail::wrapped_callback<Args...>;
  if (function != wrapped::run) return;
  function = static_cast<wrapped*>(data)->function;
  data = static_cast<wrapped*>(data)->data;
}

}  // namespace devprint
