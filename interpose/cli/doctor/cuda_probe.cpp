// The self-test through CUDA's driver API.
#include <cuda.h>
#include <fmt/format.h>

#include <array>

#include "cli/doctor/probe.hpp"

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "devprint_test_cubins: .incbin \"" DEVPRINT_TEST_CUBINS
    "\"\n"
    "devprint_test_ptx: .incbin \"" DEVPRINT_TEST_PTX
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char devprint_test_cubins[];
extern "C" [[gnu::visibility("hidden")]] const char devprint_test_ptx[];

namespace devprint::doctor {
namespace {

void check(const library& cuda, CUresult result, const char* function) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
    tell(fact::fix, "the driver's kernel module and library differ: reboot, or reinstall it");
  if (result == CUDA_ERROR_STUB_LIBRARY)
    tell(fact::fix, "take the toolkit's stubs folder off LD_LIBRARY_PATH");
  if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_DEVICE_UNAVAILABLE)
    tell(fact::fix, "try again when other programs have left the device");
  const char* name = nullptr;
  DEVPRINT_IN(cuda, cuGetErrorName)(result, &name);
  throw std::runtime_error(fmt::format("{} failed: {} ({})", function,
                                       name != nullptr ? name : "error", static_cast<int>(result)));
}

int driver_version(const library& cuda) {
  int version = 0;
  DEVPRINT_CALL(cuda, cuDriverGetVersion, &version);
  return version;
}

void list(const library& cuda) {
  const CUresult started = DEVPRINT_IN(cuda, cuInit)(0);
  if (started == CUDA_ERROR_NO_DEVICE) return;
  check(cuda, started, "cuInit");
  const int version = driver_version(cuda);
  tell(fact::version, fmt::format("for CUDA {}.{}", version / 1000, version % 1000 / 10));
  int count = 0;
  DEVPRINT_CALL(cuda, cuDeviceGetCount, &count);
  for (CUdevice device = 0; device < count; ++device) {
    std::array<char, 256> name{};
    int major = 0;
    int minor = 0;
    DEVPRINT_CALL(cuda, cuDeviceGetName, name.data(), name.size() - 1, device);
    DEVPRINT_CALL(cuda, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                  device);
    DEVPRINT_CALL(cuda, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                  device);
    tell(fact::device, fmt::format("{}, sm_{}{}", name.data(), major, minor));
  }
}

// The kernel uses nothing newer, and with this header older drivers and GPUs take it too.
std::string portable_ptx() {
  const std::string_view ptx = devprint_test_ptx;
  return fmt::format(".version 6.3\n.target sm_52\n{}", ptx.substr(ptx.find(".address_size")));
}

loaded_kernel load(const library& cuda, int device, std::string_view code, unsigned threads) {
  CUcontext context = nullptr;
  DEVPRINT_CALL(cuda, cuInit, 0);
  DEVPRINT_CALL(cuda, cuDevicePrimaryCtxRetain, &context, device);
  DEVPRINT_CALL(cuda, cuCtxSetCurrent, context);

  const bool is_ptx = code == "ptx";
  if (!is_ptx && driver_version(cuda) / 1000 < CUDA_VERSION / 1000) {
    tell(fact::untestable,
         fmt::format("the self-test's needs a driver for CUDA {}", CUDA_VERSION / 1000));
    return {};
  }
  CUmodule module = nullptr;
  const CUresult loaded = DEVPRINT_IN(cuda, cuModuleLoadData)(
      &module, is_ptx ? portable_ptx().c_str() : devprint_test_cubins);
  if (!is_ptx && loaded == CUDA_ERROR_NO_BINARY_FOR_GPU) {
    tell(fact::untestable, "the nvcc that built devprint has none for this GPU");
    return {};
  }
  check(cuda, loaded, "cuModuleLoadData");
  CUfunction kernel = nullptr;
  CUdeviceptr results = 0;
  DEVPRINT_CALL(cuda, cuModuleGetFunction, &kernel, module, kernel_name);
  DEVPRINT_CALL(cuda, cuMemAlloc, &results, threads * sizeof(int));

  return {[=](int flood, unsigned count) mutable {
            std::array<void*, 2> arguments = {&flood, &results};
            DEVPRINT_CALL(cuda, cuLaunchKernel, kernel, count / block_size, 1, 1, block_size, 1, 1,
                          0, nullptr, arguments.data(), nullptr);
            DEVPRINT_CALL(cuda, cuStreamSynchronize, nullptr);
          },
          [=](std::span<int> to) {
            DEVPRINT_CALL(cuda, cuMemcpyDtoH, to.data(), results, to.size_bytes());
          }};
}

}  // namespace

const probe cuda_probe = {list, load};

}  // namespace devprint::doctor
