// Keeps device text in order with the host's. Backends call these on the program's own thread.
#pragma once

#include "output/python/bridge.hpp"
#include "output/stdio_sink.hpp"

namespace devprint {

// Before a launch that may print: writes what the host has printed so far.
inline void before_launch() {
  flush_host_output();
  python::follow_streams();
}

// After a wait, once its text has gone through the pipeline: hands Python the part that is for it.
inline void after_wait() { python::deliver_waiting_text(); }

}  // namespace devprint
