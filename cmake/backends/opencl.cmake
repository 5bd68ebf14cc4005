# Finds the OpenCL backend's headers. Sets DEVPRINT_WITH_OPENCL and DEVPRINT_OPENCL_STATUS.
# The system's come before those that scripts/setup has unpacked.
set(unpacked "${PROJECT_SOURCE_DIR}/.deps/opencl/usr")
find_path(DEVPRINT_OPENCL_INCLUDE_DIR CL/cl_version.h PATHS "${unpacked}/include")
find_path(DEVPRINT_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp PATHS "${unpacked}/include")

if(NOT DEVPRINT_OPENCL_INCLUDE_DIR OR NOT DEVPRINT_SPIRV_INCLUDE_DIR)
  set(DEVPRINT_WITH_OPENCL OFF)
  set(DEVPRINT_OPENCL_STATUS
    "left out: it needs the OpenCL and SPIR-V headers (scripts/setup installs them)")
  return()
endif()
set(DEVPRINT_WITH_OPENCL ON)
set(DEVPRINT_OPENCL_STATUS "built")

add_library(devprint_opencl_headers INTERFACE)
target_include_directories(devprint_opencl_headers SYSTEM INTERFACE
  "${DEVPRINT_OPENCL_INCLUDE_DIR}" "${DEVPRINT_SPIRV_INCLUDE_DIR}")
target_compile_definitions(devprint_opencl_headers INTERFACE
  CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# For the example and the tests, which are OpenCL programs. The backend links to no loader.
find_library(DEVPRINT_OPENCL_LOADER NAMES OpenCL libOpenCL.so.1
  PATHS "${unpacked}/lib/x86_64-linux-gnu")
find_path(DEVPRINT_OPENCL_BINDINGS_DIR CL/opencl.hpp PATHS "${unpacked}/include")
if(DEVPRINT_OPENCL_LOADER AND DEVPRINT_OPENCL_BINDINGS_DIR)
  add_library(devprint_opencl_client INTERFACE)
  target_include_directories(devprint_opencl_client SYSTEM INTERFACE
    "${DEVPRINT_OPENCL_BINDINGS_DIR}")
  target_compile_definitions(devprint_opencl_client INTERFACE
    CL_HPP_TARGET_OPENCL_VERSION=300 CL_HPP_MINIMUM_OPENCL_VERSION=110 CL_HPP_ENABLE_EXCEPTIONS)
  target_link_libraries(devprint_opencl_client INTERFACE "${DEVPRINT_OPENCL_LOADER}")
endif()
