// The OpenCL backend's hooks.
#include "hooks/backend.hpp"
#include "opencl/handlers.hpp"

namespace devprint::opencl {
namespace {

#define DEVPRINT_HOOK DEVPRINT_HOOK_ROW
constexpr hook table[] = {
#include "opencl/hooks.def"
};
#undef DEVPRINT_HOOK

}  // namespace

extern const backend definition = {
    .hooks = table,
    .attach = load_api,
    .library = "libOpenCL",
};

}  // namespace devprint::opencl
