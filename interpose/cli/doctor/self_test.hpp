// The doctor's kernel, which is the same in CUDA, HIP and OpenCL C.
#pragma once

#define DEVPRINT_SELF_TEST_NAME devprint_self_test

// Its parameters are `int flood` and `int* results`. The barrier makes the pieces of different
// threads interleave, unless something joins them.
#define DEVPRINT_SELF_TEST_BODY(thread_index, barrier) \
  {                                                    \
    const int id = (int)(thread_index);                \
    if (flood) {                                       \
      printf("line %d\n", id);                         \
    } else {                                           \
      printf("T%d:", id);                              \
      barrier;                                         \
      printf(" ok\n");                                 \
    }                                                  \
    results[id] = 3 * id + flood;                      \
  }

// Not __global__, which HIP's headers define as nothing in the host code that quotes this.
#define DEVPRINT_SELF_TEST_IN_CUDA_OR_HIP                                                  \
  extern "C" __attribute__((global)) void DEVPRINT_SELF_TEST_NAME(int flood, int* results) \
      DEVPRINT_SELF_TEST_BODY((blockIdx.x * blockDim.x) + threadIdx.x, __syncthreads())

#define DEVPRINT_SELF_TEST_IN_OPENCL                                      \
  __kernel void DEVPRINT_SELF_TEST_NAME(int flood, __global int* results) \
      DEVPRINT_SELF_TEST_BODY(get_global_id(0), barrier(CLK_LOCAL_MEM_FENCE))

// The text of a macro's expansion.
#define DEVPRINT_TEXT_OF(...) DEVPRINT_AS_WRITTEN(__VA_ARGS__)
#define DEVPRINT_AS_WRITTEN(...) #__VA_ARGS__

namespace devprint::doctor {

constexpr const char* kernel_name = DEVPRINT_TEXT_OF(DEVPRINT_SELF_TEST_NAME);
constexpr unsigned block_size = 32;

// What the host prints around the kernel's two launches. It leaves host_line in stdout's buffer.
constexpr const char* start_mark = "[start]\n";
constexpr const char* host_line = "[host]\n";
constexpr const char* waited_mark = "[waited]\n";

}  // namespace devprint::doctor
