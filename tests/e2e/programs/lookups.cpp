// A plug-in that reports what dlsym finds from where it stands.
#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <initializer_list>

#pragma GCC visibility push(default)

// libc has one too.
extern "C" int getppid() { return 0; }

extern "C" void report_lookups() {
  for (void* handle : {RTLD_DEFAULT, RTLD_NEXT, dlopen("libc.so.6", RTLD_NOW)}) {
    for (const char* name : {"getppid", "report_lookups", "memcpy", "missing", "cudnnCreate", ""}) {
      errno = EDOM;
      const void* const found = dlsym(handle, name);
      const int error = errno;
      const char* const message = dlerror();  // NOLINT(concurrency-mt-unsafe): per thread in glibc
      Dl_info place{};
      std::printf("%s: %s, errno %d\n", name,
                  dladdr(found, &place) != 0 ? place.dli_fname : message, error);
    }
  }
  std::fflush(stdout);
}

#pragma GCC visibility pop
