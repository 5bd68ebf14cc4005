#include "opencl/chipstar_cache.hpp"

#include "support/read_file.hpp"

using devprint::read_file;

cl_program load_like_chipstar(cl_context context, cl_device_id device, const char* spirv,
                              const char* cache) {
  std::string binary = read_file(cache);
  size_t size = binary.size();
  if (size != 0) {
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    cl_program cached =
        clCreateProgramWithBinary(context, 1, &device, &size, &start, nullptr, nullptr);
    if (cached == nullptr || clBuildProgram(cached, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS)
      return cached;
    clReleaseProgram(cached);
  }
  const std::string module = read_file(spirv);
  cl_program object = clCreateProgramWithIL(context, module.data(), module.size(), nullptr);
  clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
  cl_program linked = clLinkProgram(context, 0, nullptr, "", 1, &object, nullptr, nullptr, nullptr);
  clReleaseProgram(object);
  if (clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
    return nullptr;
  binary.resize(size);
  char* start = binary.data();
  clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr);
  std::ofstream(cache, std::ios::binary) << binary;
  return linked;
}
