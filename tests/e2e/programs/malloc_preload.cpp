// A preload like a heap profiler. Its first look-up comes before any constructor, and cannot
// allocate.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace {

void* (*next_malloc)(size_t) = nullptr;
bool looking_up = false;

[[gnu::destructor]] void report() {
  if (next_malloc != nullptr) dprintf(2, "malloc was wrapped\n");
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* malloc(size_t size) {
  if (looking_up) std::abort();
  if (next_malloc == nullptr) {
    looking_up = true;
    next_malloc = reinterpret_cast<decltype(next_malloc)>(dlsym(RTLD_NEXT, "malloc"));
    looking_up = false;
  }
  return next_malloc(size);
}
