#include "ending/last_text.hpp"

#include <sys/syscall.h>

#include <chrono>
#include <thread>

#include "core/pipeline.hpp"
#include "ending/exit_sequence.hpp"
#include "sinks/callback_queue.hpp"
#include "sinks/router.hpp"
#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"
#include "support/signal_mask.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto patience = 1000ms;
// A thread that is inside devprint may itself be what the work is waiting for.
constexpr auto patience_inside = 250ms;

void write_held_text(bool ends) {
  auto& output = process_local<pipeline>();
  guarded([&] { output.settle([](uint16_t, uint64_t) { return launch_state::faulted; }); });
  if (!ends) return;
  guarded([&] { output.finish(); });
  guarded([] { process_local<router>().write_waiting_text(); });
}

}  // namespace

bool last_text::start() {
  guarded([&] {
    const signals_blocked mask;
    std::thread(&last_text::serve, this).detach();
    has_thread_ = true;
  });
  return has_thread_;
}

void last_text::write(outlook future) {
  auto* const self = process_local_if_made<last_text>();
  if (self != nullptr && self->has_thread_ && self->process_ == getpid())
    self->ask_and_wait(future);
}

void last_text::nap() {
  const timespec length{.tv_sec = 0, .tv_nsec = 100'000};
  syscall(SYS_nanosleep, &length, nullptr);
}

void last_text::ask_and_wait(outlook future) {
  const bool is_inside = is_inside_devprint();
  if (future == outlook::ends) ends_ = true;
  if (is_inside) may_block_ = true;
  const uint64_t request = ++asked_;
  sem_post(&wake_);
  const auto give_up = clock::now() + (is_inside ? patience_inside : patience);
  for (; done_ < request && !is_stuck_; nap()) {
    if (clock::now() > give_up) is_stuck_ = true;
  }
}

void last_text::serve() {
  pthread_setname_np(pthread_self(), "devprint-last");
  // A closed pipe or a full file must not change which signal ends the process.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  for (;;) {
    if (sem_wait(&wake_) != 0) continue;
    const uint64_t request = asked_;
    const bool ends = ends_.exchange(false);
    is_stuck_ = false;
    set_stdio_interrupted(true);
    if (may_block_.exchange(false)) write_held_text(ends);
    flush_sources(false);
    write_held_text(ends);
    set_stdio_interrupted(false);
    if (ends) guarded(callback_queue::wait_for_prompt_ones);
    done_ = request;
    is_stuck_ = false;
  }
}

}  // namespace devprint
