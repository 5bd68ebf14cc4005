// What the core library exports to the preload.
#pragma once

#include "ending/signal_actions.hpp"

struct devprint_api;

namespace devprint {

struct core_api {
  // Returns what to call in place of `real`, a runtime's function named `symbol`.
  void* (*wrap)(const char* symbol, void* real);
  // See late_attach.hpp.
  auto (*attach_late)(void* dlsym_entry) -> void (*)();
  // See exports.hpp.
  const char* (*start_python)(bool attached_late);
  void (*flush)(bool wait);
  const devprint_api* api;
  // See signal_actions.hpp and fatal_signals.hpp.
  void (*set_next_sigaction)(signal_actions::sigaction_function next);
  signal_actions::sigaction_function set_action;
  sighandler_t (*set_handler)(signal_actions::signal_function next, int number,
                              sighandler_t wanted);
  void (*before_sudden_exit)();
};

}  // namespace devprint

extern "C" [[gnu::visibility("default")]] const devprint::core_api devprint_core;
