#include "cuda/context_ring.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "cuda/graft/writer_state.hpp"

namespace devprint::cuda {

context_ring::context_ring(CUcontext context, uint64_t source)
    : context_(context), reader_(std::make_shared<ring_reader>(source)) {
  wire::device_state state = reader_->initial_state(current_options());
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

void context_ring::set_filters(const options& chosen) const {
  constexpr size_t offset = offsetof(wire::device_state, lowest_level);
  constexpr size_t end = offsetof(wire::device_state, threads) + sizeof(wire::index_filter);
  const wire::device_state state = reader_->initial_state(chosen);
  const setup_scope scope(context_);
  upload(state_ + offset, &state.lowest_level, end - offset);
}

void context_ring::give_back() const {
  if (is_pinned_) driver().unpin(&reader_->memory());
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
