// The CUDA backend's hooks and its tap.
#include <cudaTypedefs.h>

#include "cuda/graph_handlers.hpp"
#include "cuda/handlers.hpp"
#include "hooks/backend.hpp"
#include "sources/tap/tap.hpp"
#include "support/real_dlsym.hpp"

namespace devprint::cuda {
namespace {

// cudaTypedefs.h has dropped these older signatures.
using PFN_cuGetProcAddress_v11030 = CUresult (*)(const char*, void**, int, cuuint64_t);
using PFN_cuEventElapsedTime_v2000 = decltype(&cuEventElapsedTime);
using instantiate_with_log = CUresult (*)(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t);

// These are newer than the oldest cuda.h that devprint builds with.
using launch_host_function_v2 = CUresult (*)(CUstream, CUhostFn, void*, unsigned);
using copy_with_attributes = CUresult (*)(CUdeviceptr, CUdeviceptr, size_t, CUmemcpyAttributes*,
                                          CUstream);
using copy_3d_with_attributes = CUresult (*)(CUDA_MEMCPY3D_BATCH_OP*, unsigned long long, CUstream);

#define DEVPRINT_HOOK DEVPRINT_HOOK_ROW
constexpr hook table[] = {
#include "cuda/hooks.def"
};
#undef DEVPRINT_HOOK

struct driver_text {
  static constexpr tap_rules rules = {
      .runtime_flushes = true,
      .before_text = [](stream which) { current_session().before_driver_text(which); },
  };
};

// Asserts, and modules that are not grafted, print through the driver's stdio.
void attach(void* /*function*/) {
  if (const void* inside = find_in_driver("cuInit")) tap_library<driver_text>(inside);
}

constexpr const char* library = "libcuda.so";

const char* missed() {
  CUcontext context = nullptr;
  void* const loaded = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (loaded == nullptr || driver().current_context(&context) != CUDA_SUCCESS) return nullptr;
  return "CUDA has already started, so kernels loaded before now keep the driver's printf, which "
         "can interleave and drop lines";
}

}  // namespace

// The driver hands out the addresses that it exports, which tells us the version and variant.
void wrap_driver_function(const char* name, void*& function) {
  for (const hook& each : table) {
    if (std::string_view(each.symbol).starts_with(name) &&
        find_in_driver(each.symbol) == function) {
      function = each.wrap(function);
      return;
    }
  }
}

extern const backend definition = {
    .hooks = table, .attach = attach, .library = library, .missed = missed};

}  // namespace devprint::cuda
