// The one thread that looks for text that nobody is waiting for, and that tells the time.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "core/source.hpp"

namespace devprint {

// Thread-safe. It has no thread until it is first woken.
class polling_clock {
 public:
  using duration = std::chrono::microseconds;

  struct outcome {
    activity sources;
    bool holds_text;  // and so needs to be told the time
  };

  // `round` is given the time since its last call.
  explicit polling_clock(std::function<outcome(duration)> round) : round_(std::move(round)) {}

  // Has it look soon, and often for a while. While it is doing so, this only reads two flags.
  void wake() {
    if (!is_wanted_) is_wanted_ = true;
    if (is_dozing_) rouse();
  }

 private:
  void rouse();
  void run(const std::stop_token& stop);

  std::function<outcome(duration)> round_;
  alignas(64) std::atomic<bool> is_wanted_ = false;
  std::atomic<bool> is_dozing_ = true;
  alignas(64) std::mutex mutex_;
  std::condition_variable_any roused_;
  std::jthread thread_;
};

}  // namespace devprint
