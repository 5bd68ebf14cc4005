// What the core library exports to the preload.
#pragma once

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
};

}  // namespace devprint

extern "C" [[gnu::visibility("default")]] const devprint::core_api devprint_core;
