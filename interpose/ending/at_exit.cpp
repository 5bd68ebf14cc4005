// The last step of the exit sequence. It is built into the core library alone, so that it runs
// once.
#include "core/pipeline.hpp"
#include "core/statistics.hpp"
#include "ending/exit_guard.hpp"
#include "ending/fatal_signals.hpp"
#include "sinks/router.hpp"
#include "sinks/stdio_sink.hpp"
#include "sources/messages/channels.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

// Exit handlers, in which the sources deliver what is left, have all run by now.
[[gnu::destructor(101)]] void finish_output() {
  guarded_at_exit([] {
    auto* const output = process_local_if_made<pipeline>();
    if (output != nullptr) output->finish();
    // C's exit() does not finalize Python.
    if (auto* const queued = process_local_if_made<router>()) queued->write_waiting_text();
    if (auto* const values = process_local_if_made<channels>()) values->report_unclaimed();
    // A job's helpers, such as forked data loaders, have nothing to report.
    const auto* const totals = process_local_if_made<statistics>();
    if ((output != nullptr || (totals != nullptr && !totals->is_empty())) &&
        current_options().stats)
      write_to_stdio(stream::err, process_local<statistics>().report());
  });
  yield_to_fatal_signal();
}

}  // namespace
}  // namespace devprint
