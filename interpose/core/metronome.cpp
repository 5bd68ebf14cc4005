#include "core/metronome.hpp"

#include "support/notice.hpp"
#include "support/signal_mask.hpp"

namespace devprint {

void metronome::start() {
  const std::lock_guard lock(mutex_);
  wanted_ = true;
  started_.notify_one();
  if (thread_.joinable()) return;
  const signals_blocked mask;
  thread_ = std::jthread(std::bind_front(&metronome::keep_time, this));
}

void metronome::keep_time(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "devprint");
  std::unique_lock lock(mutex_);
  while (started_.wait(lock, stop, [&] { return wanted_; }) && !stop.stop_requested()) {
    wanted_ = false;
    lock.unlock();
    std::this_thread::sleep_for(interval_);
    bool again = true;
    guarded([&] { again = beat_(); });
    lock.lock();
    wanted_ = wanted_ || again;
  }
}

}  // namespace devprint
