// Calls each hooked OpenCL function as a weak reference would, with no runtime loaded. Prints those
// that do not fail as their type says they should.
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <type_traits>

namespace {

template <class Result, class... Args>
void check(const char* symbol, Result (*function)(Args...)) {
  const Result result = function(Args{}...);
  if constexpr (std::is_pointer_v<Result>) {
    if (result != nullptr) std::printf("%s returned %p\n", symbol, static_cast<void*>(result));
  } else if (result != CL_INVALID_PLATFORM) {
    std::printf("%s returned %d\n", symbol, result);
  }
}

}  // namespace

int main() {
  // libc's, which finds the preload's exports as the loader does.
  const auto find = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
#define DEVPRINT_HOOK(symbol, Function, kind, handler) \
  check(symbol, reinterpret_cast<Function>(find(RTLD_DEFAULT, symbol)));
#include "opencl/hooks.def"
}
