// Sends each known runtime's printf text to the collector. Doing so again is harmless.
#pragma once

#include <cstddef>

namespace devprint::opencl {

// Each returns whether it found the code that writes the text.

// PoCL 3 keeps a buffer for each of its threads, and drops what does not fit.
bool tap_buffering_pocl(size_t capacity);
// PoCL 7 writes each call at once.
bool tap_immediate_pocl();
bool tap_oclgrind();
bool tap_nvidia();

// How many conversions of NVIDIA's have come through the tap and printed nothing.
size_t empty_nvidia_conversions();

}  // namespace devprint::opencl
