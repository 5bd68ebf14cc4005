// The core library's entry points.
#include "hooks/core.hpp"

#include <initializer_list>

#include "ending/exit_sequence.hpp"
#include "ending/fatal_signals.hpp"
#include "hooks/backend.hpp"
#include "hooks/c_api.hpp"
#include "hooks/late_attach.hpp"
#include "sinks/python/bridge.hpp"

#define DEVPRINT_BACKEND(name)     \
  namespace devprint::name {       \
  extern const backend definition; \
  }
#include "backends.def"
#undef DEVPRINT_BACKEND

namespace devprint {
namespace {

#define DEVPRINT_BACKEND(name) &name::definition,
constexpr std::initializer_list<const backend*> backends = {
#include "backends.def"
};
#undef DEVPRINT_BACKEND

void* wrap(const char* symbol, void* real) {
  for (const backend* each : backends) {
    for (const hook& row : each->hooks) {
      if (std::string_view(row.symbol) != symbol) continue;
      guarded([&] { each->attach(real); });
      return row.wrap(real);
    }
  }
  return real;
}

const char* start_python(bool attached_late) {
  python::follow_streams();
  for (const backend* each : backends) {
    const char* const missed = attached_late && each->missed != nullptr ? each->missed() : nullptr;
    if (missed != nullptr) return missed;
  }
  return "";
}

}  // namespace
}  // namespace devprint

const devprint::core_api devprint_core = {
    .wrap = devprint::wrap,
    .attach_late =
        [](void* dlsym_entry) { return devprint::attach_late(devprint::backends, dlsym_entry); },
    .start_python = devprint::start_python,
    .flush = devprint::flush_sources,
    .api = &devprint::c_api,
    .set_next_sigaction = devprint::signal_actions::set_next,
    .set_action = devprint::signal_actions::set_action,
    .set_handler = devprint::signal_actions::set_handler,
    .before_sudden_exit = devprint::before_sudden_exit,
};
