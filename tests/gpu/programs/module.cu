// A module for programs that load it themselves, and for the tests of the graft.
#include <cassert>
#include <cstdio>

extern "C" __global__ void pieces() {
#ifndef SILENT
  printf("T%d:", threadIdx.x);
  printf(" ok\n");
#endif
}

#ifndef SILENT
extern "C" __global__ void with_assert(int value) {
  printf("%d\n", value);
  assert(value != 0);
}
#endif

#ifdef WITH_GLOBAL
__device__ char flags[3];
extern "C" __global__ void set_flag(int index) { flags[index] = 1; }
#endif
