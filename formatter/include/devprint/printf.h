/* Gives plain printf in HIP device code its thread's identity, so that lines made of several calls
 * stay whole: hipcc -std=c++17 -include devprint/printf.h. It changes nothing in host code or under
 * CUDA. */
#ifndef DEVPRINT_PRINTF_H
#define DEVPRINT_PRINTF_H

#ifdef __HIP__
#include <devprint/detail/printf_message.hpp>

#include <cstdio>

#ifdef __HIP_DEVICE_COMPILE__
template <class... Args>
__host__ __device__ int devprint_printf(const char* format, Args... arguments) {
  return devprint::detail::send_printf(format, arguments...);
}

namespace std {
using ::devprint_printf;  // NOLINT(cert-dcl58-cpp): what std::printf becomes
}

#define printf(...) devprint_printf(__VA_ARGS__)
#endif
#endif

#endif
