#include "cuda/driver.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "hooks/imports.hpp"
#include "support/real_dlsym.hpp"

namespace devprint::cuda {

void* find_in_driver(const char* symbol) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  void* const found = library != nullptr ? real_dlsym()(library, symbol) : nullptr;
  if (found == nullptr) clear_dlerror();
  return found;
}

const driver_api& driver() {
  static const driver_api api;
  return api;
}

const char* name_of(CUresult result) {
  const char* name = nullptr;
  driver().error_name(result, &name);
  return name != nullptr ? name : "an unknown error";
}

void check(CUresult result, const char* action) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(fmt::format("cannot {}: {}", action, name_of(result)));
}

bool is_fault(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK: return true;
    default: return false;
  }
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().current_context(&context);
  return context;
}

stream_place place_of(CUstream stream) {
  CUcontext context = nullptr;
  CUgreenCtx green = nullptr;
  if (stream == CU_STREAM_LEGACY && current_context() == nullptr) return {};
  const CUresult result = driver().stream_contexts != nullptr
                              ? driver().stream_contexts(stream, &context, &green)
                              : driver().stream_context(stream, &context);
  return result == CUDA_SUCCESS ? stream_place{context, green} : stream_place{};
}

bool is_pool_memory(CUdeviceptr memory) {
  CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
  CUmemoryPool pool = nullptr;
  void* answer = static_cast<void*>(&pool);
  return driver().pointer_attributes(1, &wanted, &answer, memory) != CUDA_SUCCESS ||
         pool != nullptr;
}

bool is_switched_on(const char* variable) {
  const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && std::strtol(value, nullptr, 10) != 0;
}

bool is_under_sanitizer() { return !libraries_named("libsanitizer-collection").empty(); }

unsigned architecture_of(CUdevice device) {
  int major = 0;
  int minor = 0;
  driver().device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver().device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return static_cast<unsigned>(10 * major + minor);
}

setup_scope::setup_scope(CUcontext context) {
  check(driver().push_context(context), "enter a CUDA context");
  driver().exchange_capture_mode(&capture_mode_);
}

setup_scope::~setup_scope() {
  driver().exchange_capture_mode(&capture_mode_);
  CUcontext left = nullptr;
  driver().pop_context(&left);
}

}  // namespace devprint::cuda
