// The last text of a process. It is built into the core library alone, so that it runs once.
#include "output/exit_guard.hpp"
#include "output/fatal_signals.hpp"
#include "output/pipeline.hpp"
#include "output/process_local.hpp"
#include "output/router.hpp"
#include "output/statistics.hpp"
#include "output/stdio_sink.hpp"

namespace devprint {
namespace {

// Exit handlers, in which the backends deliver what is left, have all run by now.
[[gnu::destructor(101)]] void finish_output() {
  guarded_at_exit([] {
    auto* const output = process_local_if_made<pipeline>();
    if (output != nullptr) output->finish();
    // C's exit() does not finalize Python.
    if (auto* const queued = process_local_if_made<router>()) queued->write_waiting_text();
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
