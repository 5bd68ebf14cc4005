// The core library's entry point.
#include <initializer_list>

#include "hooks/backend.hpp"
#include "hooks/core.hpp"

#define DEVPRINT_BACKEND(name)     \
  namespace devprint::name {       \
  extern const backend definition; \
  }
#include "backends.def"
#undef DEVPRINT_BACKEND

extern "C" void* devprint_wrap(const char* symbol, void* real) {
  using devprint::backend;
  const std::initializer_list<const backend*> backends = {
#define DEVPRINT_BACKEND(name) &devprint::name::definition,
#include "backends.def"
#undef DEVPRINT_BACKEND
  };
  for (const backend* each : backends) {
    for (const devprint::hook& hook : each->hooks) {
      if (std::string_view(hook.symbol) != symbol) continue;
      devprint::guarded([&] { each->attach(real); });
      return hook.wrap(real);
    }
  }
  return real;
}
