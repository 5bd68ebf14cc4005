// Watches for faults, and keeps the program's own handling of them as it was.
#pragma once

namespace devprint::opencl {

// Has a crash call `first` and then do what it would have done. Only the first call counts.
void call_before_crash(void (*first)());

}  // namespace devprint::opencl
