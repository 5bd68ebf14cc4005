// The self-test through OpenCL. Devices are numbered across all platforms.
#include <CL/cl_ext.h>
#include <fmt/format.h>

#include "cli/doctor/probe.hpp"
#include "opencl/api.hpp"

namespace devprint::doctor {
namespace {

using opencl::info_text;

void check(const library& /*loader*/, cl_int status, const char* function) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(fmt::format("{} failed: OpenCL error {}", function, status));
}

// Calls one of the clCreate functions, whose last parameter is the status.
template <class Create, class... Args>
auto create(const char* action, Create function, Args... args) {
  return opencl::create<std::invoke_result_t<Create, Args..., cl_int*>>(action, function, args...);
}

std::vector<cl_platform_id> platforms_of(const library& cl) {
  cl_uint count = 0;
  const cl_int status = DEVPRINT_IN(cl, clGetPlatformIDs)(0, nullptr, &count);
  if (status != CL_PLATFORM_NOT_FOUND_KHR) check(cl, status, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  if (count != 0) DEVPRINT_CALL(cl, clGetPlatformIDs, count, platforms.data(), nullptr);
  return platforms;
}

// None if the platform fails, which must not hide the others.
std::vector<cl_device_id> devices_of(const library& cl, cl_platform_id platform) {
  cl_uint count = 0;
  if (DEVPRINT_IN(cl, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) !=
          CL_SUCCESS ||
      count == 0)
    return {};
  std::vector<cl_device_id> devices(count);
  DEVPRINT_CALL(cl, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

void list(const library& cl) {
  const auto of_device = DEVPRINT_IN(cl, clGetDeviceInfo);
  for (cl_platform_id platform : platforms_of(cl)) {
    const std::string name =
        info_text(DEVPRINT_IN(cl, clGetPlatformInfo), platform, CL_PLATFORM_NAME);
    const auto devices = devices_of(cl, platform);
    if (devices.empty()) tell(fact::note, fmt::format("the platform {} has no device", name));
    for (cl_device_id device : devices) {
      tell(fact::device, fmt::format("{}, on {} {}", info_text(of_device, device, CL_DEVICE_NAME),
                                     name, info_text(of_device, device, CL_DRIVER_VERSION)));
    }
  }
}

cl_device_id find_device(const library& cl, int number) {
  for (cl_platform_id platform : platforms_of(cl)) {
    for (cl_device_id device : devices_of(cl, platform)) {
      if (number-- == 0) return device;
    }
  }
  throw std::runtime_error("the device has gone");
}

cl_program build(const library& cl, cl_context context, cl_device_id device) {
  const char* source = DEVPRINT_TEXT_OF(DEVPRINT_SELF_TEST_IN_OPENCL);
  cl_program program = create("load the self-test", DEVPRINT_IN(cl, clCreateProgramWithSource),
                              context, 1U, &source, nullptr);
  if (DEVPRINT_IN(cl, clBuildProgram)(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS)
    return program;
  const auto of_build = [&](cl_program built, cl_uint name, size_t size, void* value,
                            size_t* needed) {
    return DEVPRINT_IN(cl, clGetProgramBuildInfo)(built, device, name, size, value, needed);
  };
  throw std::runtime_error("the self-test does not compile: " +
                           info_text(of_build, program, CL_PROGRAM_BUILD_LOG));
}

bool is_pocl_3(const library& cl, cl_device_id device) {
  const auto of_device = DEVPRINT_IN(cl, clGetDeviceInfo);
  auto* const platform = opencl::info<cl_platform_id>(of_device, device, CL_DEVICE_PLATFORM);
  return info_text(DEVPRINT_IN(cl, clGetPlatformInfo), platform, CL_PLATFORM_NAME) ==
             "Portable Computing Language" &&
         info_text(of_device, device, CL_DRIVER_VERSION).starts_with("3.");
}

loaded_kernel load(const library& cl, int number, std::string_view /*code*/, unsigned threads) {
  cl_device_id device = find_device(cl, number);
  if (is_pocl_3(cl, device)) tell(fact::holds_text, "PoCL 3");
  cl_context context = create("make a context", DEVPRINT_IN(cl, clCreateContext), nullptr, 1U,
                              &device, nullptr, nullptr);
  cl_command_queue queue = create("make a queue", DEVPRINT_IN(cl, clCreateCommandQueue), context,
                                  device, cl_command_queue_properties{0});
  cl_kernel kernel = create("load the kernel", DEVPRINT_IN(cl, clCreateKernel),
                            build(cl, context, device), kernel_name);
  cl_mem results = create("allocate memory", DEVPRINT_IN(cl, clCreateBuffer), context,
                          cl_mem_flags{CL_MEM_WRITE_ONLY}, threads * sizeof(int), nullptr);
  DEVPRINT_CALL(cl, clSetKernelArg, kernel, 1, sizeof(cl_mem), static_cast<void*>(&results));

  return {[=](int flood, size_t count) {
            const size_t group = block_size;
            DEVPRINT_CALL(cl, clSetKernelArg, kernel, 0, sizeof flood, &flood);
            DEVPRINT_CALL(cl, clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &count, &group, 0,
                          nullptr, nullptr);
            DEVPRINT_CALL(cl, clFinish, queue);
          },
          [=](std::span<int> to) {
            DEVPRINT_CALL(cl, clEnqueueReadBuffer, queue, results, CL_TRUE, 0, to.size_bytes(),
                          to.data(), 0, nullptr, nullptr);
          }};
}

}  // namespace

const probe opencl_probe = {list, load};

}  // namespace devprint::doctor
