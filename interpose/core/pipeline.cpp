#include "core/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "core/filter.hpp"
#include "options/identity.hpp"
#include "sinks/router.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

// Other threads read these flags at every wait, and a store would take their copy from them.
bool update(std::atomic<bool>& flag, bool value) {
  if (flag == value) return false;
  flag = value;
  return true;
}

}  // namespace

template <class Work>
void pipeline::with_assembler(Work work) {
  const std::lock_guard lock(assembling_);
  guarded(work);
  const bool holds = assembler_.holds_lines();
  if (update(assembler_holds_, holds) && holds) clock_.wake();
}

template <class Work>
void pipeline::with_presenter(Work work) {
  const std::lock_guard lock(presenting_);
  work();
  update(can_restart_lines_, presenter_.can_restart_lines());
  update(takes_encoded_lines_, presenter_.takes_encoded_lines());
  const bool holds = presenter_.holds_text();
  if (update(presenter_holds_, holds) && holds) clock_.wake();
}

pipeline::pipeline() : pipeline(process_local<router>()) { configure(current_options()); }

pipeline::pipeline(sink& streams, const assembler::limits& most)
    : assembler_(std::bind_front(&pipeline::enqueue, this), most),
      queue_([this](const record_list& lines, std::string_view encoded) {
        with_presenter([&] { presenter_.write(lines, encoded); });
      }),
      presenter_(streams),
      clock_(std::bind_front(&pipeline::keep_time, this)) {}

void pipeline::configure(const options& chosen) {
  with_assembler([&] {
    if (std::exchange(grouping_, chosen.grouping) != chosen.grouping)
      assembler_.settle([](uint16_t, uint64_t) { return launch_state::finished; });
    // Another process's text can land inside a line that is shown before it ends.
    const bool is_shared = this_process().is_in_job || chosen.output == destination::file;
    assembler_.show_lone_lines_after(is_shared ? std::chrono::seconds(1)
                                               : assembler::show_lone_line_after);
    queue_.flush();
    options_ = std::make_shared<options>(chosen);
    with_presenter([&] { presenter_.configure(chosen); });
    limits_lines_ = chosen.max_lines.has_value();
  });
}

void pipeline::divert_lines(sink* other) {
  queue_.flush();
  with_presenter([&] { presenter_.divert_lines(other); });
}

origin pipeline::new_source(int32_t device) {
  const std::lock_guard lock(listing_);
  if (++last_source_ == 0) ++last_source_;
  return {.device = device, .source = last_source_};
}

std::shared_ptr<const pipeline::source_list> pipeline::sources() const {
  const std::lock_guard lock(listing_);
  return sources_;
}

void pipeline::add_source(std::shared_ptr<source> added) {
  const std::lock_guard lock(listing_);
  if (std::ranges::count(*sources_, added) != 0) return;
  auto longer = std::make_shared<source_list>(*sources_);
  longer->push_back(std::move(added));
  sources_ = longer;
}

void pipeline::remove_source(const source& gone) {
  const std::lock_guard lock(listing_);
  auto shorter = std::make_shared<source_list>(*sources_);
  std::erase_if(*shorter, [&](const auto& each) { return each.get() == &gone; });
  sources_ = shorter;
}

void pipeline::enqueue(record_list& records, late_records rest) {
  const bool is_much = rest != nullptr;
  queue_.push(records, std::move(rest), takes_encoded_lines_ ? options_ : nullptr);
  if (is_much && call_for_help_) call_for_help_();
}

void pipeline::set_call_for_help(std::function<void()> call) {
  const std::lock_guard lock(assembling_);
  call_for_help_ = std::move(call);
}

void pipeline::submit(record_list& records) {
  if (records.empty()) return;
  with_assembler([&] {
    grouping_ == grouping_mode::arrival ? enqueue(records, {}) : assembler_.add(records);
  });
  records.clear();
}

void pipeline::add(record_list& records) {
  submit(records);
  queue_.flush();
}

void pipeline::add_text(stream which, std::string_view text) {
  if (which == stream::out && !text.empty()) note_unfiltered_text();
  add_host_text(which, text, wire::level::none);
}

void pipeline::add_host_text(stream which, std::string_view text, wire::level level) {
  if (text.empty()) return;
  queue_.flush();
  with_presenter([&] { presenter_.write(text, {.level = level, .which = which}); });
}

polling_clock::outcome pipeline::keep_time(assembler::duration elapsed) {
  activity busiest = activity::asleep;
  const auto all = sources();
  for (const auto& each : *all) guarded([&] { busiest = std::max(busiest, each->poll()); });
  if (assembler_holds_ && busiest != activity::backlog) {
    with_assembler([&] { assembler_.tick(elapsed); });
    queue_.flush();
  }
  since_beat_ = presenter_holds_ ? since_beat_ + elapsed : assembler::duration{};
  if (since_beat_ >= presenter::beat_length) {
    since_beat_ = {};
    with_presenter([&] { presenter_.beat(); });
  }
  return {busiest, holds_lines()};
}

void pipeline::settle(const assembler::judge& state_of) {
  if (assembler_holds_) with_assembler([&] { assembler_.settle(state_of); });
  release();
}

void pipeline::settle(uint16_t source, launch_state state) {
  settle([&](uint16_t owner, uint64_t /*launch*/) {
    return owner == source ? state : launch_state::unfinished;
  });
}

void pipeline::release() {
  queue_.flush();
  if (presenter_holds_) with_presenter([&] { presenter_.release(); });
}

void pipeline::restart_lines() {
  if (can_restart_lines()) with_presenter([&] { presenter_.restart_lines(); });
}

// Takes no lock without need: its holder may be blocked on a pipe for good.
void pipeline::finish() {
  queue_.flush();
  if (presenter_holds_ || limits_lines_) with_presenter([&] { presenter_.finish(); });
}

}  // namespace devprint
