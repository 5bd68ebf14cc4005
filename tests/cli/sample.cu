// Kernels for `devprint inspect` to tell apart. nvcc, hipcc and clang all compile this.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#ifdef WITH_HEADERS
#include <devprint/print.hpp>
#endif
#include <cstdio>

namespace demo {

__device__ void outer(int value);

#ifdef CALLER
__global__ void across(int value) { outer(value); }
#else
__device__ __noinline__ void inner(int value) { printf("%d\n", value); }
__device__ __noinline__ void outer(int value) {
  inner(value);
  inner(value + 1);
}
__device__ __noinline__ int twice(int value) { return 2 * value; }

template <class T>
__global__ void direct(T value) {
  printf("%f\n", static_cast<double>(value));
}
template __global__ void direct<float>(float);

__global__ void nested(int value) { outer(value); }

// Its name is also the mangled form of a type.
extern "C" __global__ void f(int* value) { *value = twice(*value); }

#ifndef __HIP__
__device__ void (*actions[])(int) = {inner, nullptr};
__global__ void by_pointer(int value) { actions[value](value); }

__global__ void leaf(int* value) { *value = 1; }
#endif
#endif

#ifdef WITH_HEADERS
__global__ void modern(int value) { devprint::println("{}", value); }
#endif

}  // namespace demo
