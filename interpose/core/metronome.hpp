// Calls a function at intervals, for as long as it has work.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace devprint {

// Thread-safe. It has no thread until it is first started.
class metronome {
 public:
  // `beat` returns whether it wants to be called again.
  metronome(std::chrono::milliseconds interval, std::function<bool()> beat)
      : interval_(interval), beat_(std::move(beat)) {}

  void start();

 private:
  void keep_time(const std::stop_token& stop);

  std::chrono::milliseconds interval_;
  std::function<bool()> beat_;
  std::mutex mutex_;
  std::condition_variable_any started_;
  bool wanted_ = false;
  std::jthread thread_;
};

}  // namespace devprint
