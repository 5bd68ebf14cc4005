#include "opencl/launch_ledger.hpp"

namespace devprint::opencl {
namespace {

// An error counts as complete. A launch that is being enqueued may be running already.
cl_int status_of(const launch_ledger::launch& entry) {
  if (!entry.enqueued) return CL_RUNNING;
  cl_int status = CL_COMPLETE;
  if (entry.event != nullptr) {
    api().clGetEventInfo(entry.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                         &status, nullptr);
  }
  return std::max<cl_int>(status, CL_COMPLETE);
}

// What a thread that runs kernels last saw.
struct thread_view {
  progress latest;
  bool notes_scheduling = false;
  bool same_launch = false;
};
thread_local thread_view this_view;

}  // namespace

launch_ledger::launch& launch_ledger::open(cl_command_queue queue, bool tagged) {
  cl_command_queue_properties properties = 0;  // a bad queue is for the launch itself to report
  api().clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  const std::lock_guard lock(mutex_);
  ++launches_;
  return queues_[queue].emplace_back(launch{in_order, tagged});
}

void launch_ledger::commit(launch& entry, owned_event event) {
  const std::lock_guard lock(mutex_);
  entry.event = std::move(event);
  entry.enqueued = true;
}

progress launch_ledger::observe() {
  const std::lock_guard lock(mutex_);
  uint64_t oldest = UINT64_MAX;
  for (auto& [queue, pending] : queues_) {
    for (auto next = pending.begin(); next != pending.end();) {
      const auto each = next++;
      const cl_int status = status_of(*each);
      if (status == CL_COMPLETE) {
        finished_.splice(finished_.end(), pending, each);
        continue;
      }
      if (each->tagged && each->began == 0 && status == CL_RUNNING) each->began = ++clock_;
      if (each->began != 0) oldest = std::min(oldest, each->began);
      if (each->in_order) break;
    }
  }
  std::erase_if(queues_, [](const auto& entry) { return entry.second.empty(); });
  const bool lone = queues_.size() == 1 && queues_.begin()->second.size() == 1;
  return {clock_, std::min(oldest, clock_ + 1), launches_, lone, queues_.empty()};
}

progress launch_ledger::observe_from_kernel() {
  thread_view& view = this_view;
  // If one launch was running and none has been added, this thread is still running that one.
  const bool same_launch =
      view.same_launch || (view.latest.lone && view.latest.launches == launches_);
  if (!same_launch || !view.latest.any_running()) view.latest = observe();
  view.same_launch = view.notes_scheduling;
  return view.latest;
}

void launch_ledger::note_scheduling() {
  this_view.notes_scheduling = true;
  this_view.same_launch = false;
}

void launch_ledger::release_finished() {
  std::list<launch> released;  // after the lock is
  const std::lock_guard lock(mutex_);
  released.swap(finished_);
}

}  // namespace devprint::opencl
