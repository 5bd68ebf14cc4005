// Which streams may still be running a kernel. A tag does not name its stream, so open lines are
// known to be finished only when all are.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace devprint::hip {

// Thread-safe.
class stream_ledger {
 public:
  using ticket = uint64_t;

  // Taken before a wait begins, which then proves nothing of later launches.
  [[nodiscard]] ticket now() const { return launches_; }

  void launched(const void* stream) {
    const std::lock_guard lock(mutex_);
    latest_[stream] = {++launches_, nullptr};
  }

  // Only the last event after a stream's last launch is kept.
  void recorded(const void* event, const void* stream) {
    const std::lock_guard lock(mutex_);
    for (auto& [each, launch] : latest_) {
      if (each == stream || launch.event == event) launch.event = each == stream ? event : nullptr;
    }
  }

  void event_finished(const void* event, ticket before) {
    forget(before, [&](const void* /*stream*/, const last_launch& launch) {
      return event != nullptr && launch.event == event;
    });
  }

  void stream_finished(const void* stream, ticket before) {
    forget(before, [&](const void* each, const last_launch& /*launch*/) { return each == stream; });
  }

  void all_finished(ticket before) {
    forget(before, [](const void* /*stream*/, const last_launch& /*launch*/) { return true; });
  }

  bool is_idle() {
    const std::lock_guard lock(mutex_);
    return latest_.empty();
  }

 private:
  struct last_launch {
    ticket number;
    const void* event;
  };

  template <class Matches>
  void forget(ticket before, Matches matches) {
    const std::lock_guard lock(mutex_);
    std::erase_if(latest_, [&](const auto& entry) {
      return entry.second.number <= before && matches(entry.first, entry.second);
    });
  }

  std::mutex mutex_;
  std::atomic<ticket> launches_ = 0;
  std::unordered_map<const void*, last_launch> latest_;
};

}  // namespace devprint::hip
