// What differs between nvcc, NVRTC, hipcc and a plain C++ compiler.
#pragma once

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define DEVPRINT_ANYWHERE __host__ __device__
#ifdef __CUDACC_DEBUG__  // where inlined calls would not share their stack
#define DEVPRINT_INLINE __host__ __device__ inline
#else
#define DEVPRINT_INLINE __host__ __device__ __forceinline__
#endif
#define DEVPRINT_DEVICE __device__ __forceinline__
#define DEVPRINT_KEEP_LOOP _Pragma("unroll 1")
#else
#define DEVPRINT_ANYWHERE
#define DEVPRINT_INLINE inline
#define DEVPRINT_DEVICE inline
#define DEVPRINT_KEEP_LOOP
#endif

// One copy for all callers, which keeps kernels small and quick to compile.
#ifdef __CUDACC_RTC__
#define DEVPRINT_OUT_OF_LINE __noinline__ inline
#else
#define DEVPRINT_OUT_OF_LINE __attribute__((noinline)) inline
#endif

// Lets nvcc use a 32-bit address, which saves registers.
#if defined(__CUDA_ARCH__) && !defined(__CUDACC_DEBUG__)
#define DEVPRINT_ON_STACK(address) __builtin_assume(__isLocal(address) != 0)
#else
#define DEVPRINT_ON_STACK(address)
#endif

#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#define DEVPRINT_HAS_HOST
#endif

// Declares a constant of class type at namespace scope, for both host and device code.
#ifdef __CUDA_ARCH__
#define DEVPRINT_CONSTANT [[maybe_unused]] static __device__ constexpr
#else
#define DEVPRINT_CONSTANT [[maybe_unused]] static constexpr
#endif

#define DEVPRINT_MISSING_LIBRARY                                                               \
  "devprint: this program's output needs libdevprint.so; start it with devprint-run, link it " \
  "with -ldevprint, or in a notebook load the devprint extension first\n"
