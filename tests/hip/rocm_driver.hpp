// Drives ROCm's real printf formatter with no GPU, by giving it the messages that kernels send.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

// Whether the runtime is the build whose formatter we can find.
bool rocm_is_known();

// A message is a control word (1 for stderr), the format, and the arguments. Returns printf's
// result.
int rocm_hostcall(const uint64_t* message, size_t words);
void rocm_buffered(const uint64_t* message, size_t words);

// These fail without a GPU, but hooks see them.
int rocm_launch();
int rocm_sync();

// A launch, then lines of "dev TEXT tid N" from listener threads, then a sync.
int rocm_flood(const char* text, int lines, int listeners);
}
#pragma GCC visibility pop
