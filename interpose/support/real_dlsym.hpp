// libc's dlsym, which the preload's own hides.
#pragma once

#include <dlfcn.h>

namespace devprint {

using dlsym_function = void* (*)(void*, const char*);

// Needs no initialisation: sanitizers and allocators call dlsym before any constructor has run.
inline dlsym_function real_dlsym() {
  static void* cached = nullptr;
  void* found = __atomic_load_n(&cached, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    __atomic_store_n(&cached, found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<dlsym_function>(found);
}

// Programs check dlerror() after their own look-ups, and must not find one of ours there.
inline void clear_dlerror() {
  dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread in glibc
}

}  // namespace devprint
