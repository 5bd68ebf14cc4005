// Another preload, which wraps functions by RTLD_NEXT and by a handle.
#include <dlfcn.h>
#include <sys/types.h>

#include <cstdio>

#pragma GCC visibility push(default)

extern "C" pid_t getppid() {
  std::fputs("other: getppid\n", stderr);
  return reinterpret_cast<pid_t (*)()>(dlsym(RTLD_NEXT, "getppid"))();
}

extern "C" int cuCtxSynchronize() {
  std::fputs("other: sync\n", stderr);
  return reinterpret_cast<int (*)()>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxSynchronize"))();
}

#pragma GCC visibility pop
