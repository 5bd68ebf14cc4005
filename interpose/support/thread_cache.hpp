// Remembers answers on one thread, so that it need not take a lock or ask a driver again.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace devprint {

// Makes the answers in thread_caches out of date. Change it after what they were made from.
class cache_version {
 public:
  void advance() { ++count_; }
  [[nodiscard]] uint64_t get() const { return count_; }

 private:
  std::atomic<uint64_t> count_ = 1;
};

// For a constinit thread_local. It has no destructor, so exit handlers can use it. An answer takes
// the place of any other with the same hash.
template <class Value, size_t Size>
class thread_cache {
 public:
  struct key {
    const void* first = nullptr;
    const void* second = nullptr;

    bool operator==(const key&) const = default;
  };

  // Calls find(Value&) if need be, which returns whether its answer may be kept.
  template <class Find>
  Value get(key asked, const cache_version& version, Find find) {
    const uint64_t mixed = (reinterpret_cast<uintptr_t>(asked.first) ^
                            reinterpret_cast<uintptr_t>(asked.second) << 16) *
                           0x9E3779B97F4A7C15;
    entry& place = entries_[(mixed >> 40) % Size];
    const uint64_t current = version.get();
    if (place.version == current && place.asked == asked) return place.answer;
    Value answer{};
    if (find(answer)) place = {asked, current, answer};
    return answer;
  }

 private:
  struct entry {
    key asked;
    uint64_t version = 0;
    Value answer{};
  };

  std::array<entry, Size> entries_{};
};

}  // namespace devprint
