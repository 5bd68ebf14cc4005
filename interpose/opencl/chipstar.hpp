// Recognises chipStar. When a binary from its cache fails to build, it compiles the SPIR-V again
// and replaces that binary, which is how one that was cached without devprint gets its tags.
#pragma once

namespace devprint::opencl {

// Whether chipStar's library made the call that is being hooked.
bool is_called_by_chipstar();

}  // namespace devprint::opencl
