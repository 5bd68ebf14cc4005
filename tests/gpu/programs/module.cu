// A module for programs that load it themselves, and for the tests of the graft.
#include <cassert>
#include <cstdio>
#ifdef WITH_HEADERS
#include <devprint/print.hpp>
#endif

extern "C" __global__ void pieces() {
#ifdef WITH_HEADERS
  devprint::print("T{}:", threadIdx.x);
  devprint::println(" ok");
#elif !defined(SILENT)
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
