// A preload that wraps dlsym itself, as overlays and GPU quota libraries do.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "getpid" || wanted == "cuModuleUnload") dprintf(2, "saw %s\n", name);
  return reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"))(handle,
                                                                                       name);
}
