// The last text of a process. It is built into the core library alone, so that it runs once.
#include "output/notice.hpp"
#include "output/pipeline.hpp"
#include "output/process_local.hpp"
#include "output/statistics.hpp"
#include "output/stdio_sink.hpp"

namespace devprint {
namespace {

// Exit handlers, in which the backends deliver what is left, have all run by now.
[[gnu::destructor(101)]] void finish_output() {
  guarded([] {
    auto* const output = process_local_if_made<pipeline>();
    if (output != nullptr && output->is_busy_on_this_thread()) return;
    if (output != nullptr) output->finish();
    // A job's helpers, such as forked data loaders, have nothing to report.
    const auto* const totals = process_local_if_made<statistics>();
    if ((output != nullptr || (totals != nullptr && !totals->is_empty())) &&
        current_options().stats)
      write_to_stdio(stream::err, process_local<statistics>().report());
  });
}

}  // namespace
}  // namespace devprint
