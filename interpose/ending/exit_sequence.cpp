#include "ending/exit_sequence.hpp"

#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/pipeline.hpp"
#include "ending/exit_guard.hpp"
#include "sinks/callback_queue.hpp"
#include "sinks/stdio_sink.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_silence = 2s;
constexpr auto longest_wait = 10s;

// A forked child inherits the exit handlers, but nothing for them to do.
template <class Use>
void for_each_source(Use use) {
  guarded([&] {
    const auto* const output = process_local_if_made<pipeline>();
    if (output == nullptr) return;
    const auto all = output->sources();
    for (const auto& each : *all) guarded([&] { use(*each); });
  });
}

}  // namespace

bool wait_for_kernels(source& from) {
  using clock = std::chrono::steady_clock;
  const std::function<bool()> have_finished = from.watch_kernels();
  const auto began = clock::now();
  auto last_heard = began;
  for (uint64_t progress = from.arrivals(); !have_finished(); std::this_thread::sleep_for(200us)) {
    const uint64_t reached = from.arrivals();
    if (std::exchange(progress, reached) != reached) last_heard = clock::now();
    if (clock::now() - last_heard > longest_silence || clock::now() - began > longest_wait)
      return false;
  }
  return true;
}

void flush_sources(bool wait) {
  for_each_source([&](source& each) {
    if (wait) guarded([&] { wait_for_kernels(each); });
    each.flush();
  });
  guarded([] { process_local<pipeline>().release(); });
}

void exit_sequence::arm_anew(source& from) {
  watch_for_exit();
  if (!from.is_armed_.exchange(true)) from.is_armed_ = std::atexit(run) == 0;
}

void exit_sequence::arm_for_callbacks() {
  [[maybe_unused]] static const int registered = std::atexit(run);
}

bool exit_sequence::wait_once(source& from) {
  if (!from.has_outlasted_exit_)
    guarded([&] { from.has_outlasted_exit_ = !wait_for_kernels(from); });
  return !from.has_outlasted_exit_;
}

void exit_sequence::before_exit_handlers() {
  for_each_source([](source& each) {
    if (each.is_armed_ && each.must_finish_before_exit_handlers()) wait_once(each);
  });
}

void exit_sequence::run() {
  note_exit();
  // Under stock, text that comes at exit follows even half a line of the host's.
  note_host_text();
  for_each_source([](source& each) {
    // A later handler may launch again, and then arms it again.
    if (each.is_armed_.exchange(false)) each.finish(wait_once(each));
  });
  if (!callback_queue::is_any_started()) return;
  guarded([] {
    process_local<pipeline>().release();
    callback_queue::wait_for_all();
  });
}

}  // namespace devprint
