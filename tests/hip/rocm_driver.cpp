#include "hip/rocm_driver.hpp"

#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <string_view>
#include <thread>
#include <vector>

// Declared here so that one source serves runtimes with no headers installed.
struct dim3 {
  uint32_t x = 1, y = 1, z = 1;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, size_t, void*);
extern "C" int hipDeviceSynchronize();
extern "C" int hipStreamSynchronize(void*);
extern "C" const char* hipGetErrorName(int);

namespace {

// The formatter is not exported.
char* in_runtime(size_t offset) {
  static char* const base = [] {
    Dl_info runtime{};
    dladdr(reinterpret_cast<void*>(hipGetErrorName), &runtime);
    return static_cast<char*>(runtime.dli_fbase);
  }();
  return base + offset;
}

}  // namespace

bool rocm_is_known() {
  uint64_t code = 0;
  std::memcpy(&code, in_runtime(HOSTCALL_OFFSET), sizeof code);
  return code == HOSTCALL_CODE;
}

int rocm_hostcall(const uint64_t* message, size_t words) {
  uint64_t result = 0;
  reinterpret_cast<void (*)(uint64_t*, const uint64_t*, uint64_t)>(in_runtime(HOSTCALL_OFFSET))(
      &result, message, words);
  return static_cast<int>(result);
}

void rocm_buffered(const uint64_t* message, size_t words) {
  reinterpret_cast<void (*)(const uint64_t*, uint64_t, uint64_t)>(in_runtime(BUFFERED_OFFSET))(
      message + 1, words - 1, message[0]);
}

int rocm_launch() { return hipLaunchKernel(nullptr, {}, {}, nullptr, 0, nullptr); }

int rocm_sync() { return hipDeviceSynchronize(); }

int rocm_sync_other_stream() { return hipStreamSynchronize(std::bit_cast<void*>(uintptr_t{2})); }

int rocm_flood(const char* text, int lines, int listeners) {
  rocm_launch();
  std::vector<std::thread> threads;
  threads.reserve(static_cast<size_t>(listeners));
  for (int first = 0; first < listeners; ++first) {
    threads.emplace_back([=] {
      std::vector<uint64_t> message = {0};
      rocm_append_text(message, "dev %s tid %d\n");
      rocm_append_text(message, text);
      message.push_back(0);
      for (int line = first; line < lines; line += listeners) {
        message.back() = static_cast<uint64_t>(line);
        rocm_hostcall(message.data(), message.size());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return rocm_sync();
}
