// A kernel that hangs with two lines open, and a whole one between them. It takes three warps.
#include <cstdio>

extern "C" __global__ void hangs_in_a_line() {
  if (threadIdx.x == 0) printf("warp 0 waits... ");
  __syncthreads();
  if (threadIdx.x == 32) printf("warp 1 is stuck\n");
  __syncthreads();
  if (threadIdx.x == 64) printf("warp 2 waits... ");
  __syncthreads();
  constexpr long long cycles = 40'000'000'000;  // about 20 s
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
