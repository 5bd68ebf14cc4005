// HIP programs for a real AMD GPU.
#include <hip/hip_runtime.h>

#include "scenario.hpp"

namespace {

// NOLINTNEXTLINE(readability-static-accessed-through-instance): as HIP defines threadIdx
__global__ void lines() { printf("[%10s] %u\n", "abc", static_cast<unsigned>(threadIdx.x)); }
__global__ void fragment() { printf("open"); }

}  // namespace

SCENARIO(order) {
  printf("host\n");
  lines<<<1, 1>>>();
  fragment<<<1, 1>>>();
  MUST(hipDeviceSynchronize());
  scenario::mark("synced");
}

SCENARIO(crash) {
  lines<<<1, 256>>>();
  MUST(hipDeviceSynchronize());
  abort();
}

int main(int count, char** words) { return scenario::run(count, words); }
