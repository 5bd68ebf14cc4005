// A stand-in for libamdhip64.so.7, with hiprtc, that has one device and runs the doctor's
// self-test. It prints as ROCm does: through stdio, with no flush.
//
//   SIMULATED_NO_ATOMICS   the device has no PCIe atomics
//   SIMULATED_SOURCE       a file for the source that hiprtc is given
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#pragma GCC visibility pop

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <vector>

namespace {

std::vector<int> memory;

const char* setting(const char* variable) {
  return std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
}

hipError_t give(int* to, int value) {
  *to = value;
  return hipSuccess;
}

[[gnu::format(printf, 1, 2)]] void print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stdout, format, arguments);
  va_end(arguments);
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
extern "C" {

hipError_t hipRuntimeGetVersion(int* version) { return give(version, 70'100'000); }
hipError_t hipGetDeviceCount(int* count) { return give(count, 1); }
hipError_t hipSetDevice(int) { return hipSuccess; }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) {
  std::snprintf(name, static_cast<size_t>(size), "Simulated Radeon");
  return hipSuccess;
}
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t, int) {
  return give(value, setting("SIMULATED_NO_ATOMICS") == nullptr ? 1 : 0);
}
hipError_t hipModuleLoadData(hipModule_t*, const void*) { return hipSuccess; }
hipError_t hipModuleGetFunction(hipFunction_t*, hipModule_t, const char*) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }

hipError_t hipMalloc(void** address, size_t size) {
  memory.resize(size / sizeof(int));
  *address = memory.data();
  return hipSuccess;
}
hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t size) {
  std::memcpy(to, from, size);
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned blocks, unsigned, unsigned,
                                 unsigned threads, unsigned, unsigned, unsigned, hipStream_t,
                                 void** arguments, void**) {
  const int flood = *static_cast<int*>(arguments[0]);
  const auto count = static_cast<int>(blocks * threads);
  for (int id = 0; id < count; ++id) {
    print(flood != 0 ? "line %d\n" : "T%d:", id);
    (*static_cast<int**>(arguments[1]))[id] = 3 * id + flood;
  }
  for (int id = 0; id < count && flood == 0; ++id) print(" ok\n");
  return hipSuccess;
}

// The types of these two's lists differ between releases of the header.
[[gnu::visibility("default")]] hiprtcResult create_program(hiprtcProgram*, const char* source) asm(
    "hiprtcCreateProgram");
[[gnu::visibility("default")]] hiprtcResult compile_program() asm("hiprtcCompileProgram");
hiprtcResult create_program(hiprtcProgram*, const char* source) {
  if (const char* path = setting("SIMULATED_SOURCE")) std::ofstream(path) << source;
  return HIPRTC_SUCCESS;
}
hiprtcResult compile_program() { return HIPRTC_SUCCESS; }
hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t* size) {
  *size = 1;
  return HIPRTC_SUCCESS;
}
hiprtcResult hiprtcGetCode(hiprtcProgram, char*) { return HIPRTC_SUCCESS; }
}
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
