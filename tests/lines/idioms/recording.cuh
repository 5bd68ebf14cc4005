// Redefines printf so that stock's output says where each call came from. An event is written as
// \2 FIELDS \3 TEXT \4, and a call stays one call, so events arrive in the order that text would.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

namespace recording {

// A format, between the conversions for its origin and the end mark.
struct Format {
  char text[192] = "\2call %llu %u %u %x %p %llu\3";

  __host__ __device__ __noinline__ explicit Format(const char* format) {
    char* end = text;
    while (*end != '\0') ++end;
    while (*format != '\0' && end < text + sizeof text - 2) *end++ = *format++;
    if (*format == '\0') *end = '\4';  // Without it, the script refuses a format that was cut.
  }
};

template <class... Arguments>
__host__ __device__ void print(const char* format, Arguments... arguments) {
#ifdef __CUDA_ARCH__
  const unsigned lanes = __activemask();
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  unsigned long long launch = 0;
  unsigned long long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(launch));
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  const Format marked(format);
  __syncwarp(lanes);  // Copying formats of different lengths must not split the call.
  printf(marked.text, launch, block, thread, lanes, format, nanoseconds, arguments...);
#else
  printf("\2host\3");
  printf(format, arguments..., 0);  // The spare argument keeps -Wformat-security quiet.
  printf("\4");
#endif
}

inline void note(const char* event, const void* stream = nullptr) {
  printf("\2%s %p\3\4", event, stream);
}

}  // namespace recording

#define printf(...) recording::print(__VA_ARGS__)
