// Keeps device text in order with the host's. Backends call these on the program's own thread.
#pragma once

#include "core/call_kind.hpp"
#include "core/pipeline.hpp"
#include "ending/exit_guard.hpp"
#include "ending/fatal_signals.hpp"
#include "sinks/callback_queue.hpp"
#include "sinks/python/bridge.hpp"
#include "sinks/router.hpp"
#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"

namespace devprint {

// Writes what the host has printed so far, so that the next text follows it.
inline void follow_host_text() {
  watch_for_exit();
  flush_host_output();
  python::follow_streams();
}

// Before a launch that may print. A source that is handed its text as it is printed can call these
// apart, and so leave the signals alone until there is some.
inline void before_launch() {
  watch_fatal_signals();
  follow_host_text();
}

// After a wait, once its text has gone through the pipeline: hands Python and the program's
// callbacks their parts.
inline void after_wait(call_kind kind) {
  // A loop that polls would leave --dedupe nothing to fold.
  const bool blocks = kind != call_kind::query && kind != call_kind::async;
  auto& output = process_local<pipeline>();
  if (output.holds_lines() && blocks) guarded([&] { output.release(); });
  if (output.can_restart_lines() && blocks) guarded([&] { output.restart_lines(); });
  const bool has_text = process_local<router>().has_waiting_text();
  if (!has_text && !callback_queue::is_any_started()) return;
  // Memory pools query and free under a lock that the GIL's holder may be waiting for.
  const bool may_hold_lock = kind == call_kind::query || kind == call_kind::free;
  if (has_text && (!may_hold_lock || python::holds_gil())) python::deliver();
  // A callback may be Python's.
  if (!may_hold_lock && kind != call_kind::async && !python::holds_gil())
    guarded(callback_queue::wait_for_prompt_ones);
}

}  // namespace devprint
