// Sends chunks from NVIDIA's GPUs, through the context's ring.
#pragma once

#include <devprint/detail/chunk_writer.hpp>
#include <devprint/detail/cuda_warp.hpp>

#ifndef __CUDACC_RTC__
#include <stdio.h>  // NOLINT(modernize-deprecated-headers): <cstdio> takes longer to compile
#endif

namespace devprint::detail {

struct module_link {
  wire::device_state* state;  // the library sets it before the module's first launch in a context
  wire::u64 has_complained;
};

// The library finds this by its mangled name, which ends in wire::version. As a template it exists
// only in modules that use it, and is shared between linked units.
template <int = 0>
__device__ module_link devprint_headers_v2;

template <int Unused = 0>
struct cuda_transport {
  static DEVPRINT_DEVICE bool wants(wire::label label) {
    const wire::device_state* const state = devprint_headers_v2<Unused>.state;
    return state == nullptr || is_wanted<cuda_warp>(*state, label);
  }

  static DEVPRINT_DEVICE void send(wire::outgoing_chunk& chunk) {
    wire::device_state* const state = devprint_headers_v2<Unused>.state;
    if (state != nullptr) write_chunk<cuda_warp>(*state, chunk);
  }

  // Apart from send(), as ptxas makes a function yield if it has both an atomic and a call.
  static __device__ DEVPRINT_OUT_OF_LINE void complain_if_unbound() {
    module_link& link = devprint_headers_v2<Unused>;
    if (link.state == nullptr && link.has_complained == 0 &&
        cuda_warp::fetch_add(link.has_complained, 1) == 0)
      printf(DEVPRINT_MISSING_LIBRARY);
  }
};

}  // namespace devprint::detail
