#include "opencl/api.hpp"

#include <fmt/format.h>

#include <atomic>

#include "support/real_dlsym.hpp"

namespace devprint::opencl {
namespace {

std::atomic<const functions*> loaded;

}  // namespace

void load_api(void* function) {
  Dl_info place{};
  if (loaded != nullptr || dladdr(function, &place) == 0) return;
  // It stays open, as we will call it.
  void* const library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  auto found = std::make_unique<functions>();
#define DEVPRINT_LOAD(name) \
  found->name = reinterpret_cast<decltype(found->name)>(real_dlsym()(library, #name));
  DEVPRINT_OPENCL_FUNCTIONS(DEVPRINT_LOAD)
#undef DEVPRINT_LOAD
  // Another preload may have only the functions that it wraps.
  if (found->clGetPlatformInfo != nullptr && found->clRetainEvent != nullptr)
    loaded = found.release();
}

const functions& api() {
  const functions* const found = loaded;
  if (found == nullptr) throw std::runtime_error("cannot find the OpenCL library");
  return *found;
}

void check(cl_int status, const char* action) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(
        fmt::format("devprint could not {} (OpenCL error {})", action, status));
}

owned_program create_from_source(cl_context context, const std::string& source) {
  const char* text = source.c_str();
  const size_t size = source.size();
  return create<owned_program>("load its own source", api().clCreateProgramWithSource, context, 1U,
                               &text, &size);
}

}  // namespace devprint::opencl
