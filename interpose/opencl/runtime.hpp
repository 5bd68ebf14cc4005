// Which runtime a context belongs to, and whether its programs can be tagged.
//
// Tags are for the runtimes listed here, whose text is known to pass through the tap, and whose
// buffers do not overflow unseen because of them. Any other runtime prints as it always has.
#pragma once

#include <string>

#include "opencl/api.hpp"
#include "opencl/rewrite/source.hpp"

namespace devprint::opencl {

struct runtime {
  std::string obstacle;                    // why its programs cannot be tagged, if they cannot
  bool names_work_items = false;           // by itself, so that its programs need no tags
  bool taps_kernels_as_they_load = false;  // and so not those that have run already
  dialect language = dialect::standard;
  size_t most_values = SIZE_MAX;    // that a tagged call has room for
  size_t widest_vector = SIZE_MAX;  // in bytes, that can follow a tag
  size_t longest_call = SIZE_MAX;   // in bytes, in a tagged program that uses %s
  // Launches are flushed. Not everywhere: Oclgrind would run the kernel in that call, and Mesa 22's
  // next clFinish would not wait for it.
  bool needs_flush = false;
};

// Identifies the runtime, and taps it if it is known.
runtime tap_runtime(cl_context context);

// Throws unless `calls` can be tagged on `target`. May run a kernel that prints nothing.
void require_tags(const runtime& target, const survey& calls, cl_context context);

}  // namespace devprint::opencl
