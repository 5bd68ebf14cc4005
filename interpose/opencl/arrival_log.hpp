// The printf calls of a runtime's threads, in the order in which they arrived.
//
// Each thread has a lane of its own, so all that the threads share is the counter that numbers
// their calls.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "host/text_buffer.hpp"

namespace devprint::opencl {

// Who made a call, in the terms of origin.
struct caller {
  uint64_t launch = 0;  // 0 if it is not known
  uint32_t group = 0;
  uint16_t item = 0;

  bool operator==(const caller&) const = default;
};

// Several threads may add at once, each to its own lane. Nothing may be added between
// begin_taking() and the last take(), and only one thread may take and replay.
class arrival_log {
  struct entry {
    uint64_t number;
    caller from;
    size_t begin;  // its text ends where the next entry's begins
  };
  struct batch {
    text_buffer text;
    std::vector<entry> entries;
  };

 public:
  class lane {
   public:
    [[nodiscard]] size_t bytes() const {
      return filling_.text.size() + filling_.entries.size() * sizeof(entry);
    }

   private:
    friend arrival_log;

    batch filling_;
    batch taken_;
  };

  // `text` is not empty.
  void add(lane& own, caller from, std::string_view text);

  [[nodiscard]] bool empty() const { return next_ == first_untaken_; }

  void begin_taking();
  // For every lane.
  void take(lane& from);

  // Calls use(caller, text) for each call that has been taken.
  template <class Use>
  void replay(Use use) {
    order_.assign(count_taken_, {});
    for (const batch* each : taken_) put_in_order(*each);
    for (const call& each : order_) {
      if (!each.text.empty()) use(each.from, each.text);
    }
  }

 private:
  struct call {
    caller from;
    std::string_view text;
  };

  void put_in_order(const batch& calls);

  alignas(64) std::atomic<uint64_t> next_ = 0;
  alignas(64) std::atomic<uint64_t> first_untaken_ = 0;
  size_t count_taken_ = 0;
  std::vector<const batch*> taken_;
  std::vector<call> order_;
};

}  // namespace devprint::opencl
