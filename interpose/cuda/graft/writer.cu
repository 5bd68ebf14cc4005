// The vprintf that is grafted into CUDA modules. writer.hpp names its two symbols.
#include <devprint/detail/cuda_warp.hpp>
#include <devprint/detail/printf_writer.hpp>

extern "C" {

// The host sets this in each context, before the module's first launch there.
__device__ devprint::wire::device_state* devprint_state_v1;

__device__ __noinline__ int devprint_vprintf_v1(const char* format, const void* arguments) {
  return devprint::detail::write_printf<devprint::detail::cuda_warp>(devprint_state_v1, format,
                                                                     arguments);
}
}
