// The unfinished launches of kernels that print.
//
// A tag cannot name its launch: OpenCL C has no launch id. So the ledger keeps a clock that
// advances as each launch that names its work-items is first seen running, and each call is dated
// by it.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "opencl/api.hpp"

namespace devprint::opencl {

// What the ledger showed at one moment.
struct progress {
  uint64_t clock = 0;
  uint64_t oldest_running = 0;  // when it began; past the clock if none is running
  uint64_t launches = 0;        // ever
  bool lone = false;            // exactly one of them is unfinished
  bool idle = true;             // all of them have finished

  // Whether every launch that was running at this date has finished.
  [[nodiscard]] bool has_finished(uint64_t date) const { return date < oldest_running; }
  [[nodiscard]] bool any_running() const { return oldest_running <= clock; }
};

// Thread-safe.
class launch_ledger {
 public:
  struct launch {
    bool in_order;
    bool tagged;
    bool enqueued = false;
    owned_event event = nullptr;
    uint64_t began = 0;
  };

  // Called before the launch is enqueued, as it may print before that call returns.
  launch& open(cl_command_queue queue, bool tagged);
  // `event` is null if the call failed.
  void commit(launch& entry, owned_event event);

  // Releases nothing, so a runtime's own threads can call it.
  progress observe();
  // Likewise for a thread that is running a kernel, and mostly without a lock.
  progress observe_from_kernel();
  // Says that this thread is between work-groups. A thread that ever does so must do it between any
  // two launches, and in return observe_from_kernel() looks only once after each time.
  static void note_scheduling();
  void release_finished();

  [[nodiscard]] uint64_t launches() const { return launches_; }

 private:
  std::mutex mutex_;
  std::map<cl_command_queue, std::list<launch>> queues_;
  std::list<launch> finished_;
  uint64_t clock_ = 0;
  std::atomic<uint64_t> launches_ = 0;
};

}  // namespace devprint::opencl
