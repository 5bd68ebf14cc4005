// Taps Oclgrind. It is a simulator that can be asked which work-item is running, so its programs
// need no tags.
#pragma once

namespace devprint::opencl {

// Returns whether it found the code that writes the text. Doing so again is harmless.
bool tap_oclgrind();

}  // namespace devprint::opencl
