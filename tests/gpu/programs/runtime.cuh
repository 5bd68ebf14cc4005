// Helpers for the test programs that use the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include "scenario.hpp"

static __device__ inline void pause_ms(unsigned milliseconds) {
  const auto now = [] {
    unsigned long long nanoseconds = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  };
  for (const auto end = now() + 1000000ULL * milliseconds; now() < end;) {
  }
}

inline void sync_and_mark() {
  MUST(cudaGetLastError());
  dprintf(STDOUT_FILENO, "[synced %d]\n", cudaDeviceSynchronize());
}

template <class T>
T* device_array(size_t count) {
  T* array = nullptr;
  MUST(cudaMalloc(&array, count * sizeof(T)));
  MUST(cudaMemset(array, 0, count * sizeof(T)));
  return array;
}
