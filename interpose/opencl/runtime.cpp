#include "opencl/runtime.hpp"

#include <fmt/format.h>

#include <charconv>

#include "opencl/gpu_tag.hpp"
#include "opencl/nvidia.hpp"
#include "opencl/oclgrind.hpp"
#include "opencl/pocl.hpp"

namespace devprint::opencl {
namespace {

bool is_cpu(cl_device_id device) {
  return (info<cl_device_type>(api().clGetDeviceInfo, device, CL_DEVICE_TYPE) &
          CL_DEVICE_TYPE_CPU) != 0;
}

int major_of(std::string_view version) {
  int major = 0;
  std::from_chars(version.begin(), version.end(), major);
  return major;
}

}  // namespace

runtime tap_runtime(cl_context context) {
  const auto devices = devices_of(context);
  cl_device_id device = devices.at(0);
  auto* const platform = info<cl_platform_id>(api().clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const std::string name = info_text(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const std::string version = info_text(api().clGetDeviceInfo, device, CL_DRIVER_VERSION);

  runtime result;
  bool tapped = false;
  if (name == "Portable Computing Language") {
    tapped = std::ranges::all_of(devices, is_cpu) &&
             tap_pocl(major_of(version),
                      info<size_t>(api().clGetDeviceInfo, device, CL_DEVICE_PRINTF_BUFFER_SIZE));
    if (major_of(version) == 3) result.language = dialect::pocl3;
    result.taps_kernels_as_they_load = major_of(version) == 5 || major_of(version) == 6;
  } else if (name == "Oclgrind") {
    tapped = result.names_work_items = tap_oclgrind();
  } else if (name == "NVIDIA CUDA") {
    tapped = tap_nvidia();
    result.language = dialect::nvidia;
    result.needs_flush = true;
    // The driver's buffer is a ring of 256-byte slots. A call has 40 bytes of header, 8 for each
    // value and then its format, which is garbled if it begins past the end of the ring. Up to 26
    // values it begins in the call's first slot, and the tag takes 2.
    result.most_values = 24;
    // The driver can crash on a %s that the ring overwrites, so there a tag must cost no slot.
    result.longest_call = 256 - 40 - gpu_tag::bytes_in_ring;
    // The kernel aligns a vector to its size, but the driver looks for it right after the tag.
    result.widest_vector = sizeof(gpu_tag);
  }
  if (!tapped)
    result.obstacle = fmt::format("devprint does not know how {} {} prints", name, version);
  return result;
}

void require_tags(const runtime& target, const survey& calls, cl_context context) {
  if (!target.obstacle.empty()) throw std::runtime_error(target.obstacle);
  if (!calls.obstacle.empty()) throw std::runtime_error(calls.obstacle);
  if (calls.sizes.widest_vector > target.widest_vector)
    throw std::runtime_error("one of its formats has a vector that is too wide to follow a tag");
  if (calls.sizes.most_values > target.most_values)
    throw std::runtime_error("one of its calls has no room for a tag's arguments");
  if (calls.sizes.most_strings != 0 && calls.sizes.longest_call() > target.longest_call)
    throw std::runtime_error(
        "it prints with %s, and a call may be too long to have room for a tag");
  // Last, as the probe takes a slot, and so changes which call meets the end of the ring.
  if (target.language != dialect::nvidia) return;
  static const bool proven = nvidia_passes_tags(context);
  if (!proven)
    throw std::runtime_error("this NVIDIA driver prints in a way that devprint cannot tap");
}

}  // namespace devprint::opencl
