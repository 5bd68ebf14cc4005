// Runs one body as a kernel, or with the argument "host" as host code, which needs no GPU.
#pragma once

#include "../gpu/programs/scenario.hpp"

#ifdef __HIP__
#include <hip/hip_runtime.h>
inline int wait_for_device() { return hipDeviceSynchronize(); }
inline void allow_recursion() {}
#else
inline int wait_for_device() { return cudaDeviceSynchronize(); }
inline void allow_recursion() { MUST(cudaDeviceSetLimit(cudaLimitStackSize, 8192)); }
#endif

inline bool is_on_host() {
  return !scenario::arguments().empty() && scenario::arguments().front() == "host";
}

#define ANYWHERE(name)                               \
  static __host__ __device__ void name##_body();     \
  __global__ void name##_kernel() { name##_body(); } \
  SCENARIO(name) {                                   \
    if (is_on_host()) return name##_body();          \
    allow_recursion();                               \
    name##_kernel<<<1, 1>>>();                       \
    MUST(wait_for_device());                         \
  }                                                  \
  static __host__ __device__ void name##_body()
