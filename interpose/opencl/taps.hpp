// Sends PoCL's and NVIDIA's printf text to the collector. Doing so again is harmless.
#pragma once

#include <cstddef>

namespace devprint::opencl {

// Each returns whether it found the code that writes the text.

// PoCL 3's drivers write a buffer for each of their threads, less what did not fit. In PoCL 5 and 6
// the compiled kernel writes each call, unless configured otherwise, and in PoCL 7 libpocl does.
bool tap_pocl(int major_version, size_t buffer_size);
bool tap_nvidia();

// How many conversions of NVIDIA's have come through the tap and printed nothing.
size_t empty_nvidia_conversions();

}  // namespace devprint::opencl
