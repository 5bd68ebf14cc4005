// A ring's memory, and whether a wait needs to look at it.
#pragma once

#include <devprint/wire.hpp>

#include <atomic>
#include <chrono>

namespace devprint {

// It is never unmapped, only emptied and used again, so that a wait can read every ring's news
// without a lock. Not thread-safe, but for are_all_quiet().
class ring_memory {
 public:
  // All zeros. Throws std::system_error.
  ring_memory();
  ring_memory(const ring_memory&) = delete;
  ring_memory& operator=(const ring_memory&) = delete;
  ~ring_memory();

  [[nodiscard]] wire::ring& get() const { return *own_.ring; }
  wire::ring* operator->() const { return own_.ring; }

  // If so, all that finished kernels have printed is in the pipeline.
  static bool are_all_quiet();

  // Clears the device's flag, if it is set. The ring then counts as quiet only after a later call,
  // as the stamp that the flag followed may still be on its way. is_empty() says that there is no
  // packet to pass on.
  template <class IsEmpty>
  void follow_news(std::chrono::microseconds elapsed, IsEmpty is_empty) {
    constexpr std::chrono::milliseconds longest_way{1};
    since_news_ = take_news() ? std::chrono::microseconds() : since_news_ + elapsed;
    if (own_.is_stirred && since_news_ >= longest_way && is_empty()) own_.is_stirred = false;
  }

 private:
  struct mapping {
    wire::ring* ring = nullptr;
    mapping* next = nullptr;
    std::atomic<bool> is_taken = true;
    std::atomic<bool> is_stirred = false;
  };
  struct mapping_list {
    std::atomic<mapping*> first = nullptr;
  };

  static mapping& take_mapping();
  bool take_news();

  mapping& own_;
  std::chrono::microseconds since_news_{};
};

}  // namespace devprint
