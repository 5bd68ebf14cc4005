// HIP's declarations, which give the hooks their types.
#pragma once

#include <hip/hip_ext.h>
#include <hip/hip_runtime_api.h>

// The program's runtime may be newer than these headers, which then lack the functions below. A
// structure that they lack as well is only ever passed on by its address.
extern "C" {
#if HIP_VERSION < 50300000
using hipHostFn_t = void (*)(void*);
hipError_t hipLaunchHostFunc(hipStream_t, hipHostFn_t, void*);
#endif
#if HIP_VERSION < 50500000
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned,
                                            unsigned, unsigned, unsigned, hipStream_t, void**);
hipError_t hipModuleLaunchCooperativeKernelMultiDevice(void*, unsigned, unsigned);
#endif
#if HIP_VERSION < 60200000
hipError_t hipGetProcAddress(const char*, void**, int, uint64_t, void*);
#endif
#if HIP_VERSION < 70000000
hipError_t hipLaunchKernelExC(const void*, const void*, void**);
hipError_t hipDrvLaunchKernelEx(const void*, hipFunction_t, void**, void**);
#endif
#if HIP_VERSION < 70100000
hipError_t hipGetDriverEntryPoint(const char*, void**, unsigned long long, void*);
#endif
}

namespace devprint::hip {

// The headers overload these names with templates. The cast fails to compile unless they also
// declare a function of just this type.
#define DEVPRINT_PICK(function, ...) \
  using function##_type = decltype(static_cast<hipError_t (*)(__VA_ARGS__)>(function))
DEVPRINT_PICK(hipLaunchCooperativeKernel, const void*, dim3, dim3, void**, unsigned, hipStream_t);
DEVPRINT_PICK(hipLaunchCooperativeKernelMultiDevice, hipLaunchParams*, int, unsigned);
DEVPRINT_PICK(hipExtLaunchMultiKernelMultiDevice, hipLaunchParams*, int, unsigned);
DEVPRINT_PICK(hipMemcpyToSymbol, const void*, const void*, size_t, size_t, hipMemcpyKind);
DEVPRINT_PICK(hipMemcpyFromSymbol, void*, const void*, size_t, size_t, hipMemcpyKind);
DEVPRINT_PICK(hipMemcpyFromSymbolAsync, void*, const void*, size_t, size_t, hipMemcpyKind,
              hipStream_t);
#undef DEVPRINT_PICK

}  // namespace devprint::hip
