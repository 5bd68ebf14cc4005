// The self-test through HIP, compiled for the device by hiprtc.
#include <fmt/format.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <array>

#include "cli/doctor/probe.hpp"

namespace devprint::doctor {
namespace {

constexpr int major_version_unit = 10'000'000;
constexpr const char* atomics_fix =
    "compile with -mprintf-kind=buffered, or give the GPU a slot with PCIe atomics";

void check(const library& hip, hipError_t result, const char* function) {
  if (result == hipSuccess) return;
  // How ROCm refuses to launch a kernel that makes hostcalls.
  if (result == hipErrorIllegalState) tell(fact::fix, atomics_fix);
  throw std::runtime_error(
      fmt::format("{} failed: {}", function, DEVPRINT_IN(hip, hipGetErrorName)(result)));
}

void check(const library& hiprtc, hiprtcResult result, const char* function) {
  if (result == HIPRTC_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("{} failed: {}", function, DEVPRINT_IN(hiprtc, hiprtcGetErrorString)(result)));
}

int runtime_version(const library& hip) {
  int version = 0;
  return DEVPRINT_IN(hip, hipRuntimeGetVersion)(&version) == hipSuccess ? version : 0;
}

void list(const library& hip) {
  if (const int version = runtime_version(hip); version >= major_version_unit) {
    tell(fact::version, fmt::format("HIP {}.{}", version / major_version_unit,
                                    version % major_version_unit / 100'000));
  }
  int count = 0;
  const hipError_t counted = DEVPRINT_IN(hip, hipGetDeviceCount)(&count);
  if (counted == hipErrorNoDevice || counted == hipErrorInvalidDevice) return;  // ROCm 6; ROCm 5
  check(hip, counted, "hipGetDeviceCount");
  for (int device = 0; device < count; ++device) {
    std::array<char, 256> name{};
    DEVPRINT_CALL(hip, hipDeviceGetName, name.data(), name.size() - 1, device);
    tell(fact::device, name.data());
  }
}

void require_atomics(const library& hip, int device) {
  int present = 1;
  // Older runtimes do not fill in this attribute.
  if (runtime_version(hip) >= 6 * major_version_unit &&
      DEVPRINT_IN(hip, hipDeviceGetAttribute)(&present, hipDeviceAttributeHostNativeAtomicSupported,
                                              device) == hipSuccess &&
      present == 0) {
    tell(fact::fix, atomics_fix);
    throw std::runtime_error("the device has no PCIe atomics, which hostcall printf needs");
  }
}

// With no option, hiprtc compiles for the current device.
std::string compile(const library& hip) {
  // It lies beside the runtime; in ROCm 5.2 it is part of it.
  constexpr std::string_view stem = "libamdhip64";
  std::string beside = hip.path();
  beside.replace(beside.rfind(stem), stem.size(), "libhiprtc");
  const library hiprtc(std::array{beside, hip.path()});

  hiprtcProgram program = nullptr;
  DEVPRINT_CALL(hiprtc, hiprtcCreateProgram, &program,
                DEVPRINT_TEXT_OF(DEVPRINT_SELF_TEST_IN_CUDA_OR_HIP), "self_test.hip", 0, nullptr,
                nullptr);
  size_t size = 0;
  if (DEVPRINT_IN(hiprtc, hiprtcCompileProgram)(program, 0, nullptr) != HIPRTC_SUCCESS) {
    DEVPRINT_CALL(hiprtc, hiprtcGetProgramLogSize, program, &size);
    std::string log(size, '\0');
    DEVPRINT_CALL(hiprtc, hiprtcGetProgramLog, program, log.data());
    tell(fact::fix, "install ROCm's comgr and device libraries, in a release that knows this GPU");
    throw std::runtime_error(fmt::format("hiprtc cannot compile the self-test: {}", log.c_str()));
  }
  DEVPRINT_CALL(hiprtc, hiprtcGetCodeSize, program, &size);
  std::string code(size, '\0');
  DEVPRINT_CALL(hiprtc, hiprtcGetCode, program, code.data());
  return code;
}

loaded_kernel load(const library& hip, int device, std::string_view /*code*/, unsigned threads) {
  DEVPRINT_CALL(hip, hipSetDevice, device);
  require_atomics(hip, device);
  static const std::string code = compile(hip);  // the runtime may read it as late as the launch
  hipModule_t module = nullptr;
  hipFunction_t kernel = nullptr;
  void* results = nullptr;
  DEVPRINT_CALL(hip, hipModuleLoadData, &module, code.data());
  DEVPRINT_CALL(hip, hipModuleGetFunction, &kernel, module, kernel_name);
  // The header overloads hipMalloc, so it has no one type.
  const auto allocate = reinterpret_cast<hipError_t (*)(void**, size_t)>(hip.find("hipMalloc"));
  check(hip, allocate(&results, threads * sizeof(int)), "hipMalloc");

  return {[=](int flood, unsigned count) mutable {
            std::array<void*, 2> arguments = {&flood, static_cast<void*>(&results)};
            DEVPRINT_CALL(hip, hipModuleLaunchKernel, kernel, count / block_size, 1, 1, block_size,
                          1, 1, 0, nullptr, arguments.data(), nullptr);
            DEVPRINT_CALL(hip, hipStreamSynchronize, nullptr);
          },
          [=](std::span<int> to) {
            DEVPRINT_CALL(hip, hipMemcpyDtoH, to.data(), results, to.size_bytes());
          }};
}

}  // namespace

const probe hip_probe = {list, load};

}  // namespace devprint::doctor
