// A second unit, which is also built as a shared library with a runtime of its own.
#include <devprint/print.hpp>

static __global__ void other_kernel() { devprint::println("other unit {}", threadIdx.x); }

void print_from_other_unit() {
  cudaDeviceSynchronize();
  other_kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
}

extern "C" void print_from_library() { print_from_other_unit(); }
