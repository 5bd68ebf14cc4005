#include "cuda/context_ring.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "cuda/graft/writer_state.hpp"
#include "cuda/session.hpp"

namespace devprint::cuda {
namespace {

// Completes when all that is now queued in a context has.
class context_event {
 public:
  explicit context_event(CUcontext context)
      : scope_(context), status_(driver().create_event(&event_, CU_EVENT_DISABLE_TIMING)) {
    if (status_ != CUDA_SUCCESS) return;
    // On older drivers the legacy stream is the nearest thing; it misses non-blocking streams.
    status_ = driver().record_context_event != nullptr
                  ? driver().record_context_event(context, event_)
                  : driver().record_event(event_, CU_STREAM_LEGACY);
  }
  context_event(const context_event&) = delete;
  context_event& operator=(const context_event&) = delete;
  ~context_event() {
    if (event_ != nullptr) driver().destroy_event(event_);
  }

  [[nodiscard]] CUresult query() const {
    return status_ == CUDA_SUCCESS ? driver().query_event(event_) : status_;
  }

 private:
  setup_scope scope_;
  CUevent event_ = nullptr;
  CUresult status_;
};

}  // namespace

context_ring::context_ring(drain& workers, CUcontext context, CUdevice device)
    : ring_source(workers, process_local<launch_table>(), context, device), context_(context) {
  wire::device_state state = reader().initial_state(*filters_);
  try {
    // A stream of our own waits for none of the program's kernels and joins none of its captures.
    check(driver().create_stream(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
    check(driver().allocate(&state_, sizeof(writer_state)), "allocate device memory");
    check(driver().pin(state.host, sizeof(wire::ring), CU_MEMHOSTREGISTER_DEVICEMAP), "pin 16 MiB");
    is_pinned_ = true;
    CUdeviceptr mapped = 0;
    check(driver().device_address(&mapped, state.host, 0), "map pinned memory");
    state.host = std::bit_cast<wire::ring*>(mapped);
    constexpr wire::u32 none_taken = 0;
    for (size_t index = 0; index < writer_state::locker_count; ++index) {
      start_upload(state_ + offsetof(writer_state, lockers) + index * sizeof(stack_locker),
                   &none_taken, sizeof none_taken);
    }
    upload(state_, &state, sizeof state);
  } catch (const std::runtime_error&) {
    give_back();
    throw;
  }
}

std::function<bool()> context_ring::watch_kernels() {
  auto& launches = process_local<launch_table>();
  if (launches.is_idle(context_)) return ring_source::watch_kernels();
  if (has_faulted()) {
    deliver_after_fault();
    return ring_source::watch_kernels();
  }
  const ticket before = launches.now();
  return [this, &launches, before, done = std::make_shared<context_event>(context_)] {
    const CUresult status = done->query();
    if (is_fault(status)) deliver_after_fault();
    if (status == CUDA_SUCCESS)
      current_session().output().deliver([&] { launches.context_finished(context_, before); });
    return status != CUDA_ERROR_NOT_READY;
  };
}

void context_ring::finish(bool have_kernels_finished) {
  current_session().output().note_exit();
  ring_source::finish(have_kernels_finished);
  if (have_kernels_finished) current_session().avoid_leak_report(context_);
}

void context_ring::deliver_after_fault() {
  faulted_ = true;
  deliver_all(launch_state::faulted);
}

void context_ring::silence(CUdeviceptr global) const {
  constexpr wire::u64 has_complained = 1;
  upload(global + sizeof state_, &has_complained, sizeof has_complained);
}

void context_ring::set_filters(const options& chosen) {
  if (filters_ == &chosen) return;
  constexpr size_t offset = offsetof(wire::device_state, lowest_level);
  constexpr size_t end = offsetof(wire::device_state, threads) + sizeof(wire::index_filter);
  const wire::device_state state = reader().initial_state(chosen);
  const setup_scope scope(context_);
  upload(state_ + offset, &state.lowest_level, end - offset);
  filters_ = &chosen;
}

void context_ring::give_back() const {
  if (is_pinned_) driver().unpin(&reader().memory());
  if (state_ != 0) driver().free(state_);
  if (stream_ != nullptr) driver().destroy_stream(stream_);
}

void context_ring::start_upload(CUdeviceptr to, const void* from, size_t size) const {
  // A small copy goes with the stream's commands. A large one could queue behind the program's.
  constexpr size_t small = 16 << 10;
  for (size_t done = 0; done < size; done += small) {
    check(driver().copy_to_device(to + done, static_cast<const char*>(from) + done,
                                  std::min(small, size - done), stream_),
          "set up device output");
  }
}

void context_ring::upload(CUdeviceptr to, const void* from, size_t size) const {
  start_upload(to, from, size);
  check(driver().wait_for_stream(stream_), "set up device output");
}

}  // namespace devprint::cuda
