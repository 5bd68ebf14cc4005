// A fair lock that its holder may never give back.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace devprint::hip {

// Keeps the pieces of one printf call together. The formatter can abandon a call without a sign, so
// a turn that lasts too long is taken away. Turns are short and seldom contended, so waiters poll.
class turns {
 public:
  using ticket = uint64_t;

  ticket take() {
    const ticket mine = next_++;
    for (ticket holder = serving_; holder < mine; holder = serving_) wait_for_end_of(holder);
    return mine;
  }

  // Does nothing if that turn has already ended.
  void give_back(ticket turn) { serving_.compare_exchange_strong(turn, turn + 1); }

 private:
  void wait_for_end_of(ticket holder) {
    using namespace std::chrono_literals;
    const auto began = std::chrono::steady_clock::now();
    while (serving_ == holder) {
      const auto waited = std::chrono::steady_clock::now() - began;
      if (waited > 250ms) return give_back(holder);
      waited < 50us ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
    }
  }

  std::atomic<ticket> next_ = 0;
  std::atomic<ticket> serving_ = 0;
};

}  // namespace devprint::hip
