// Runs a step of ours before a callback that the program has queued on a stream. The callback tells
// the host that earlier kernels have finished, so their text must come first.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"

namespace devprint {

struct callback_step {
  // Takes false if the runtime tells the callback of an error. If empty, nothing is added.
  std::function<void(bool succeeded)> run;
  // A graph may run a callback any number of times, so its step is kept for good. There is one for
  // each function, whatever its user data, and so they must all be alike.
  bool repeats = false;
};

namespace detail {

// CUDA's and HIP's callbacks take either (data) or (stream, status, data).
template <class... Args>
struct wrapped_callback {
  void (*function)(Args...) = nullptr;
  callback_step step;

  void operator()(Args... args) const {
    bool succeeded = true;
    if constexpr (sizeof...(Args) == 3)
      succeeded = static_cast<int>(std::get<1>(std::tie(args...))) == 0;
    guarded([&] { step.run(succeeded); });
    function(args...);
    note_host_text();
  }
};

// Travels as the user data.
template <class... Args>
struct single_callback {
  wrapped_callback<Args...> callback;
  void* data;

  static void run(Args... args) {
    std::tuple<Args...> arguments(args...);
    void*& user_data = std::get<sizeof...(Args) - 1>(arguments);
    const std::unique_ptr<single_callback> self(static_cast<single_callback*>(user_data));
    user_data = self->data;
    std::apply(self->callback, arguments);
  }
};

// Each of the program's functions gets one of ours, which leaves the user data as it is.
template <class... Args>
class repeating_callbacks {
 public:
  using function = void (*)(Args...);

  function wrap(function own, const callback_step& step) {
    const std::lock_guard lock(mutex_);
    for (size_t slot = 0; slot < slot_count; ++slot) {
      if (slots_[slot].function == nullptr) slots_[slot] = {own, step};
      if (slots_[slot].function == own) return wrappers[slot];
    }
    notice_text("graphs call too many host functions; text can come after the later ones");
    return own;
  }

  [[nodiscard]] function unwrap(function given) const {
    const auto slot = static_cast<size_t>(std::ranges::find(wrappers, given) - wrappers.begin());
    return slot < slot_count ? slots_[slot].function : given;
  }

 private:
  static constexpr size_t slot_count = 256;

  [[gnu::noinline]] static void run_slot(Args... args, size_t slot) {
    process_local<repeating_callbacks>().slots_[slot](args...);
  }
  template <size_t Slot>
  static void run(Args... args) {
    run_slot(args..., Slot);
  }
  static constexpr auto wrappers = []<size_t... Slots>(std::index_sequence<Slots...>) {
    return std::array<function, slot_count>{run<Slots>...};
  }(std::make_index_sequence<slot_count>());

  std::mutex mutex_;
  std::array<wrapped_callback<Args...>, slot_count> slots_;  // each is set once
};

}  // namespace detail

// Returns enqueue(callback, data), which is the runtime's call, with make_step()'s step added.
template <class... Args, class MakeStep, class Enqueue>
auto enqueue_callback(void (*function)(Args...), void* data, MakeStep make_step, Enqueue enqueue) {
  using single_callback = detail::single_callback<Args...>;
  std::unique_ptr<single_callback> single;
  guarded([&] {
    const callback_step step = make_step();
    if (function == nullptr || !step.run) return;
    if (step.repeats) {
      function = process_local<detail::repeating_callbacks<Args...>>().wrap(function, step);
    } else {
      single = std::make_unique<single_callback>(single_callback{{function, step}, data});
    }
  });
  if (single == nullptr) return enqueue(function, data);
  const auto result = enqueue(single_callback::run, single.get());
  if (static_cast<int>(result) == 0) std::ignore = single.release();  // run() frees it
  return result;
}

// The program's own function, given what a graph's node calls.
template <class... Args>
auto unwrapped(void (*function)(Args...)) {
  const auto* const known = process_local_if_made<detail::repeating_callbacks<Args...>>();
  return known != nullptr ? known->unwrap(function) : function;
}

}  // namespace devprint
