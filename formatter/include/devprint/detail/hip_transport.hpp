// Sends chunks from AMD's GPUs, through the runtime's printf.
#pragma once

#include <devprint/wire_tag.hpp>

namespace devprint::detail {

// Counts the launches of a queue. Clang has no builtin for it.
extern "C" __device__ wire::u64 devprint_dispatch_id() __asm("llvm.amdgcn.dispatch.id");

template <int = 0>
__device__ unsigned has_complained;

template <int Unused = 0>
struct hip_transport {
  static DEVPRINT_DEVICE bool wants(wire::label /*label*/) { return true; }

  static DEVPRINT_DEVICE void send(const wire::outgoing_chunk& chunk) {
    using wire::u64;
    // The device cannot tell whether the library is there. If it is, it hides this message.
    if (has_complained<Unused> == 0 && atomicExch(&has_complained<Unused>, 1U) == 0)
      printf(DEVPRINT_MISSING_LIBRARY);
    const dim3 block(blockIdx.x, blockIdx.y, blockIdx.z);
    const dim3 size(blockDim.x, blockDim.y, blockDim.z);
    const u64 thread = threadIdx.x + size.x * (threadIdx.y + size.y * threadIdx.z);
    // The address of the launch's packet tells queues apart.
    const wire::place here{(u64)__builtin_amdgcn_dispatch_ptr() ^ devprint_dispatch_id() << 40,
                           block.x | u64{block.y | block.z << 16} << 32,
                           block.x + u64{gridDim.x} * (block.y + u64{gridDim.y} * block.z),
                           wire::block_extent(size.x, size.y, size.z) | thread << 32, chunk.site};
    char tag[wire::max_tag_bytes];
    wire::make_tag(here, chunk.words, tag);
    printf(DEVPRINT_TAG_FORMAT, tag);
  }
};

}  // namespace devprint::detail
