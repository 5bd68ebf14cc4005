#include "cli/doctor/backends.hpp"

#include <cstdlib>

#include "cli/doctor/probe.hpp"

namespace devprint::doctor {
namespace {

// ROCm is seldom on the loader's path.
std::vector<std::string> hip_libraries() {
  const char* const root = std::getenv("ROCM_PATH");  // NOLINT(concurrency-mt-unsafe)
  std::vector<std::string> folders = {"", "/opt/rocm/lib/"};
  if (root != nullptr) folders.insert(folders.begin(), std::string(root) + "/lib/");
  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    for (const char* version : {"7", "6", "5"})
      paths.push_back(folder + "libamdhip64.so." + version);
  }
  return paths;
}

}  // namespace

std::span<const backend> backends() {
  static const backend table[] = {
      {.name = "CUDA",
       .status = DEVPRINT_CUDA_STATUS,
       .prober = DEVPRINT_WITH_CUDA != 0 ? &cuda_probe : nullptr,
       .libraries = {"libcuda.so.1"},
       .no_device = "check nvidia-smi and CUDA_VISIBLE_DEVICES; a container needs --gpus all",
       .variants = {{"PTX", "ptx", "see below; if only PTX is affected, update the driver"},
                    {"machine code", "cubin", "see whether --graft always passes, below"},
                    {"machine code, with --graft always", "cubin", "", true}},
       .flood_lines = 131'072,  // twice what the driver's FIFO holds by default
       .usual = {},
       .weakened = {"no", "up to the driver's 46 MiB FIFO"}},
      {.name = "HIP",
       .status = DEVPRINT_HIP_STATUS,
       .prober = DEVPRINT_WITH_HIP != 0 ? &hip_probe : nullptr,
       .libraries = hip_libraries(),
       .no_device = "check rocminfo and HIP_VISIBLE_DEVICES; /dev/kfd needs the group 'render'",
       .variants = {{"hostcall printf, compiled by hiprtc"}},
       .flood_lines = 4096,
       .usual = {"each call; a line of several calls only with hipcc -include devprint/printf.h",
                 nullptr},
       .weakened = {}},
      {.name = "OpenCL",
       .status = DEVPRINT_OPENCL_STATUS,
       .prober = DEVPRINT_WITH_OPENCL != 0 ? &opencl_probe : nullptr,
       .libraries = {"libOpenCL.so.1"},
       .no_device =
           "install a runtime, such as PoCL; check /etc/OpenCL/vendors and OCL_ICD_VENDORS",
       .variants = {{"OpenCL C", "",
                     "print each line with one call, or use PoCL, Oclgrind or NVIDIA's runtime"}},
       .flood_lines = 4096,
       .usual = {nullptr, "up to the runtime's buffer; an overflow is reported"},
       .weakened = {"no", "up to the runtime's buffer"}},
  };
  return table;
}

}  // namespace devprint::doctor
