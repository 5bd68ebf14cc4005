// A kernel's time, resources and results.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "common.cuh"

// The launches are queued back to back, so that the host's time to launch does not count.
inline float best_microseconds(const std::function<void()>& launch) {
  std::array<cudaEvent_t, 6> ends{};
  for (cudaEvent_t& end : ends) MUST(cudaEventCreate(&end));
  for (cudaEvent_t end : ends) {
    launch();
    MUST(cudaEventRecord(end));
  }
  MUST(cudaGetLastError());
  MUST(cudaDeviceSynchronize());
  float best = INFINITY;
  for (size_t i = 1; i < ends.size(); ++i) {
    float milliseconds = 0;
    MUST(cudaEventElapsedTime(&milliseconds, ends[i - 1], ends[i]));
    best = std::min(best, 1000 * milliseconds);
  }
  for (cudaEvent_t end : ends) MUST(cudaEventDestroy(end));
  return best;
}

inline std::vector<unsigned> copy_to_host(const void* words, size_t count) {
  std::vector<unsigned> copy(count);
  MUST(cudaMemcpy(copy.data(), words, count * sizeof(unsigned), cudaMemcpyDeviceToHost));
  return copy;
}

// FNV-1a, a word at a time.
inline uint64_t digest(const std::vector<unsigned>& words) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned word : words) hash = (hash ^ word) * 0x100000001b3;
  return hash;
}
