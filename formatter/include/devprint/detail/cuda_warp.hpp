// NVIDIA's hardware, as ring_writer.hpp needs it.
//
// This code is also pasted into other programs' PTX, so it keeps to PTX 6.2 on sm_50. The graft
// removes the one exception, nanosleep, from modules that are too old for it.
#pragma once

#include <devprint/wire.hpp>

namespace devprint::detail {

struct cuda_warp {
  using u32 = wire::u32;
  using u64 = wire::u64;

  static __device__ u32 lane() {
    u32 value = 0;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(value));
    return value;
  }
  static __device__ u64 launch() {
    u64 value = 0;
    asm volatile("mov.u64 %0, %%gridid;" : "=l"(value));
    return value;
  }
  static __device__ u64 block() { return blockIdx.x | u64{blockIdx.y | blockIdx.z << 16} << 32; }
  static __device__ u32 shape() {
    return wire::launch_shape(gridDim.x * gridDim.y * gridDim.z,
                              blockDim.x * blockDim.y * blockDim.z);
  }
  static __device__ u32 extent() { return wire::block_extent(blockDim.x, blockDim.y, blockDim.z); }
  static __device__ u32 thread() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  static __device__ u32 first_thread() { return thread() - lane(); }
  static __device__ bool is_chosen_by(const wire::device_state& state) {
    const u64 linear = blockIdx.x + u64{gridDim.x} * (blockIdx.y + gridDim.y * blockIdx.z);
    return state.blocks.accepts(blockIdx.x, blockIdx.y, blockIdx.z, linear) &&
           state.threads.accepts(threadIdx.x, threadIdx.y, threadIdx.z, thread());
  }

  static __device__ u32 active() { return __activemask(); }
  static __device__ u32 count(u32 lanes) { return __popc(lanes); }
  static __device__ u32 count64(u64 bits) { return __popcll(bits); }
  static __device__ u32 lowest(u32 lanes) { return __ffs(static_cast<int>(lanes)) - 1; }
  static __device__ u32 ballot(u32 lanes, bool vote) { return __ballot_sync(lanes, vote ? 1 : 0); }
  // The vote gives the same mask in a fresh register. ptxas can misreport where a spilled one is,
  // and compute-sanitizer's synccheck then finds an error.
  static __device__ void sync(u32 lanes) { __syncwarp(ballot(lanes, true)); }
  template <class T>
  static __device__ T broadcast(u32 lanes, T value, u32 from) {
    return __shfl_sync(lanes, value, static_cast<int>(from));
  }

  static __device__ bool is_local(const void* address) { return __isLocal(address) != 0; }
  static __device__ void fence() { __threadfence_system(); }
  static __device__ void sleep(u32 nanoseconds) { __nanosleep(nanoseconds); }

  // put() is a plain store. load() and store() are for words that others are watching.
  template <class T>
  static __device__ void put(T& word, T value) {
    __builtin_assume(__isGlobal(&word) != 0);
    word = value;
  }
  static __device__ u64 load(const volatile u64& word) { return word; }
  static __device__ void store(volatile u64& word, u64 value) { word = value; }
  static __device__ u64 fetch_add(u64& word, u64 amount) {
    __builtin_assume(__isGlobal(&word) != 0);
    return atomicAdd(&word, amount);
  }
};

}  // namespace devprint::detail
