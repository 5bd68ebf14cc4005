// The core library's entry point.
#include <initializer_list>

#include "hooks/backend.hpp"
#include "hooks/core.hpp"

extern "C" void* devprint_wrap(const char* symbol, void* real) {
  using devprint::backend;
  const std::initializer_list<const backend*> backends = {
#ifdef DEVPRINT_WITH_CUDA
      &devprint::cuda_backend,
#endif
  };
  for (const backend* each : backends) {
    for (const devprint::hook& hook : each->hooks) {
      if (hook.symbol != symbol) continue;
      devprint::guarded([&] { each->attach(real); });
      return hook.wrap(real);
    }
  }
  return real;
}
