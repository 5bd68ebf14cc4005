#include "core/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "core/filter.hpp"
#include "options/identity.hpp"
#include "sinks/router.hpp"
#include "support/process_local.hpp"

namespace devprint {

pipeline::pipeline()
    : pipeline([](auto... text) { process_local<router>().write(text...); },
               current_options().grouping) {
  configure(current_options());
}

pipeline::pipeline(sink write, grouping_mode grouping)
    : grouping_(grouping),
      assembler_([this](stream which, std::string_view text) {
        presenter_.write(which, text, origins_);
        origins_.clear();
      }),
      presenter_(std::move(write)),
      metronome_(presenter::beat_length, [this] {
        with_stages([&] { presenter_.beat(); });
        return presenter_holds_.load();
      }) {}

// The device rides in the upper half.
uint64_t pipeline::new_source(int32_t device) {
  return uint64_t{static_cast<uint32_t>(device)} << 32 | ++sources_;
}

// Takes no lock: Python calls it at each launch, even while a drain thread is blocked on a pipe.
void pipeline::track_origins(bool wanted) {
  wants_origins_.store(wanted, std::memory_order_relaxed);
}

void pipeline::note_origin(const block_id& block, uint32_t thread, size_t size) {
  origins_.push_back(
      {size,
       {.launch = (block.launch & block_id::not_a_launch) != 0 ? 0 : block.launch,
        .block = block.index,
        .device = static_cast<int32_t>(block.source >> 32),
        .thread = block.index == block_id::nobody ? origin::unknown : static_cast<int32_t>(thread),
        .extent = block.extent,
        .level = block.level}});
}

template <class Work>
void pipeline::with_stages(Work work) {
  const std::lock_guard lock(mutex_);
  presenter_.set_captured(wants_origins_);
  if (const bool wanted = presenter_.needs_origins();
      wanted != std::exchange(tracks_origins_, wanted)) {
    assembler_.observe(wanted ? std::bind_front(&pipeline::note_origin, this)
                              : assembler::observer());
  }
  work();
  can_restart_lines_.store(!assembler_.holds_lines() && presenter_.can_restart_lines(),
                           std::memory_order_relaxed);
  const bool holds = presenter_.holds_text();
  holds_lines_ = holds || assembler_.holds_lines();
  if (holds == presenter_holds_) return;
  presenter_holds_ = holds;
  if (holds) metronome_.start();
}

bool pipeline::needs_origins() {
  bool needed = false;
  with_stages([&] { needed = tracks_origins_; });
  return needed;
}

void pipeline::configure(const options& chosen) {
  with_stages([&] {
    if (std::exchange(grouping_, chosen.grouping) != chosen.grouping)
      assembler_.settle([](const block_id&) { return launch_state::finished; });
    // Another process's text can land inside a line that is shown before it ends.
    const bool is_shared = this_process().is_in_job || chosen.output == destination::file;
    assembler_.show_lone_lines_after(is_shared ? std::chrono::seconds(1)
                                               : assembler::show_lone_line_after);
    presenter_.configure(chosen);
    limits_lines_ = chosen.max_lines.has_value();
  });
}

void pipeline::divert_lines(line_function receive) {
  with_stages([&] { presenter_.divert_lines(std::move(receive)); });
}

void pipeline::add(const record_list& records) {
  with_stages([&] {
    grouping_ == grouping_mode::arrival ? assembler_.pass(records) : assembler_.add(records);
  });
}

void pipeline::add_text(stream which, std::string_view text) {
  if (which == stream::out && !text.empty()) note_unfiltered_text();
  add_host_text(which, text, wire::level::none);
}

void pipeline::add_host_text(stream which, std::string_view text, wire::level level) {
  if (text.empty()) return;
  const origin_run anybody{.size = text.size(), .from = {.level = level}};
  with_stages([&] { presenter_.write(which, text, {&anybody, tracks_origins_ ? 1U : 0U}); });
}

void pipeline::tick(assembler::duration elapsed) {
  if (!holds_lines_) return;
  with_stages([&] {
    // Several sources may report the same stretch of time.
    const auto now = std::chrono::steady_clock::now();
    assembler_.tick(std::min(
        elapsed, std::chrono::ceil<assembler::duration>(now - std::exchange(last_tick_, now))));
  });
}

void pipeline::settle(const assembler::judge& state_of) {
  if (!holds_lines_) return;
  with_stages([&] {
    assembler_.settle(state_of);
    presenter_.release();
  });
}

void pipeline::release() {
  if (presenter_holds_) with_stages([&] { presenter_.release(); });
}

void pipeline::restart_lines() {
  if (!can_restart_lines_) return;
  with_stages([&] {
    if (!assembler_.holds_lines()) presenter_.restart_lines();
  });
}

// Takes no lock without need: its holder may be blocked on a pipe for good.
void pipeline::finish() {
  if (presenter_holds_ || limits_lines_) with_stages([&] { presenter_.finish(); });
}

}  // namespace devprint
