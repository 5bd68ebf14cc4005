// The CUDA backend's hooks and its tap.
#include <cudaTypedefs.h>

#include "cuda/handlers.hpp"
#include "hooks/backend.hpp"
#include "hooks/tap.hpp"

namespace devprint::cuda {
namespace {

// cudaTypedefs.h has dropped these older signatures.
using PFN_cuGetProcAddress_v11030 = CUresult (*)(const char*, void**, int, cuuint64_t);
using PFN_cuEventElapsedTime_v2000 = decltype(&cuEventElapsedTime);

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

extern const backend definition = {table, attach};

}  // namespace devprint::cuda
