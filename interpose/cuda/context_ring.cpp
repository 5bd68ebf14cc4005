#include "cuda/context_ring.hpp"

#include <bit>

namespace devprint::cuda {

context_ring::context_ring(CUcontext context, uint64_t source)
    : context_(context), reader_(std::make_shared<ring_reader>(source)) {
  wire::device_state state = reader_->initial_state();
  // A stream of our own waits for none of the program's kernels and joins none of its captures.
  check(driver().create_stream(&stream_, CU_STREAM_NON_BLOCKING),
        "create a stream for device output");
  check(driver().allocate(&state_, sizeof state), "allocate device memory for device output");
  check(driver().pin(state.host, sizeof(wire::ring), CU_MEMHOSTREGISTER_DEVICEMAP),
        "pin 16 MiB for device output");
  CUdeviceptr mapped = 0;
  check(driver().device_address(&mapped, state.host, 0), "map the buffer for device output");
  state.host = std::bit_cast<wire::ring*>(mapped);
  upload(state_, &state, sizeof state);
}

void context_ring::upload(CUdeviceptr to, const void* from, size_t size) const {
  check(driver().copy_to_device(to, from, size, stream_), "set up device output");
  check(driver().wait_for_stream(stream_), "set up device output");
}

}  // namespace devprint::cuda
