// Drives ROCm's real printf formatter with no GPU, by giving it the messages that kernels send.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

inline void rocm_append_text(std::vector<uint64_t>& message, std::string_view text) {
  const size_t at = message.size();
  message.resize(at + text.size() / 8 + 1);
  text.copy(reinterpret_cast<char*>(&message[at]), text.size());
}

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
int rocm_sync_other_stream();  // the calling thread's own

// A launch, then lines of "dev TEXT tid N" from listener threads, then a sync.
int rocm_flood(const char* text, int lines, int listeners);
}
#pragma GCC visibility pop
