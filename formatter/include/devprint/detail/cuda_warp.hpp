// NVIDIA's hardware, as ring_writer.hpp needs it.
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

  // Differs between the warps that are running.
  static __device__ u32 slot() {
    u32 processor = 0;
    u32 place = 0;
    asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%warpid;" : "=r"(processor), "=r"(place));
    return processor % wire::max_processors * wire::warps_per_processor +
           place % wire::warps_per_processor;
  }
  // As device_state::latest_calls has it.
  static __device__ u64 moment() { return launch() << 32 | cycles(); }
  static __device__ u32 cycles() {
    u32 value = 0;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(value));
    return value;
  }

  static __device__ u32 own_bit() {
    u32 value = 0;
    asm volatile("mov.u32 %0, %%lanemask_eq;" : "=r"(value));
    return value;
  }
  // The lane's bit is set already. Without it ptxas takes the mask to be the same in all lanes that
  // run together from here on, which is wrong once lanes from two calls have met.
  static __device__ u32 active() { return __activemask() | own_bit(); }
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

  // Sleeping lanes yield to the rest of their warp, so unless that is wanted only a whole warp
  // sleeps.
  static __device__ void nap(u32 lanes, u32 nanoseconds, bool yields) {
    yields || lanes == ~0U ? __nanosleep(nanoseconds) : spin(nanoseconds);
  }
  // A cycle is about a nanosecond.
  static __device__ void spin(u32 nanoseconds) {
    for (const u32 start = cycles(); cycles() - start < nanoseconds;) {
    }
  }

  // put() is a plain store. store() is for a word that the host is watching.
  template <class T>
  static __device__ void put(T& word, T value) {
    __builtin_assume(__isGlobal(&word) != 0);
    word = value;
  }
  static __device__ void store(volatile u64& word, u64 value) { word = value; }

  // ptxas takes a volatile load or an atomic for a spin lock, and makes the function yield, unless
  // it is in a loop that does not depend on it. The rest is written so that it does not.

  // May give an earlier value than the latest, unless it follows a fence.
  static __device__ u64 peek(const u64& word) {
    u64 value = 0;
    asm volatile("ld.global.u64 %0, [%1];"
                 : "=l"(value)
                 : "l"(__cvta_generic_to_global(&word))
                 : "memory");
    return value;
  }
  static __device__ u32 peek(const u32& word) {
    u32 value = 0;
    asm volatile("ld.global.u32 %0, [%1];"
                 : "=r"(value)
                 : "l"(__cvta_generic_to_global(&word))
                 : "memory");
    return value;
  }
  template <class T>
  static __device__ T poll_device(const T& word) {
    __threadfence();
    return peek(word);
  }
  static __device__ u64 poll_host(const u64& word) {
    fence();
    return peek(word);
  }
  static __device__ void raise(u64& word, u64 value) {
    asm volatile("red.global.max.u64 [%0], %1;"
                 :
                 : "l"(__cvta_generic_to_global(&word)), "l"(value)
                 : "memory");
  }
  static __device__ void set_bits(u32& word, u32 bits) {
    asm volatile("red.global.or.b32 [%0], %1;"
                 :
                 : "l"(__cvta_generic_to_global(&word)), "r"(bits)
                 : "memory");
  }
  static __device__ void clear_bits(u32& word, u32 bits) {
    asm volatile("red.global.and.b32 [%0], %1;"
                 :
                 : "l"(__cvta_generic_to_global(&word)), "r"(~bits)
                 : "memory");
  }
  // A loop of one round, which the compiler cannot see to be so.
  static __device__ u64 fetch_add(u64& word, u64 amount) {
    u64 before = 0;
    asm volatile(R"({
      .reg .b32 rounds;
      .reg .pred again;
      mov.u32 rounds, %%lanemask_eq;
      popc.b32 rounds, rounds;
    round:
      .pragma "nounroll";
      atom.global.add.u64 %0, [%1], %2;
      sub.u32 rounds, rounds, 1;
      setp.ne.u32 again, rounds, 0;
      @again bra round;
    })"
                 : "=l"(before)
                 : "l"(__cvta_generic_to_global(&word)), "l"(amount)
                 : "memory");
    return before;
  }
};

}  // namespace devprint::detail
