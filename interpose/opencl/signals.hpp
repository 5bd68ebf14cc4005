// Keeps the program's signals as they were, though the backend has a thread and watches for faults.
#pragma once

#include <functional>

namespace devprint::opencl {

// Runs `work` on a detached thread, which gets only the signals that it causes.
void start_thread(std::function<void()> work);

// Has a crash call `first` and then do what it would have done. Only the first call counts.
void call_before_crash(void (*first)());

}  // namespace devprint::opencl
