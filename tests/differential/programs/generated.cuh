// What the generated kernels share. support/kernel_generator.py writes them.
#pragma once

#include <cstdio>

struct printer {
  unsigned kernel;
  bool is_on;
  unsigned lines;
};

// A whole line that names its thread and its place among that thread's lines. The cap keeps a
// launch within stock's buffer.
#define SAY(format, ...)                                                                     \
  do {                                                                                       \
    if (out.is_on && out.lines < 24) {                                                       \
      printf("k%u b%u t%u n%u " format "\n", out.kernel, blockIdx.x, threadIdx.x, out.lines, \
             __VA_ARGS__);                                                                   \
      ++out.lines;                                                                           \
    }                                                                                        \
  } while (false)

using step = unsigned (*)(printer& out, unsigned a, unsigned b);

// The last warp of a block may be short.
__device__ __forceinline__ unsigned lanes_of_warp() {
  const unsigned count = blockDim.x - threadIdx.x / 32 * 32;
  return count >= 32 ? ~0U : (1U << count) - 1;
}

// The value of lane `source`, or 0 if that lane is not among the `live` ones.
__device__ __forceinline__ unsigned from_lane(unsigned live, unsigned value, unsigned source) {
  const unsigned other = __shfl_sync(live, value, static_cast<int>(source % 32));
  return (live >> source % 32 & 1) != 0 ? other : 0;
}

// `results` has every thread's value, and then every thread's `splits`: a bit for each place where
// the thread found its warp not together.
__device__ __forceinline__ void store(unsigned* results, unsigned value, unsigned splits) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  results[thread] = value;
  results[gridDim.x * blockDim.x + thread] = splits;
}
