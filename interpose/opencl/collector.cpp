#include "opencl/collector.hpp"

#include <thread>
#include <utility>

#include "core/filter.hpp"
#include "ending/fatal_signals.hpp"
#include "opencl/binary_store.hpp"
#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"

namespace devprint::opencl {
namespace {

// Of text and bookkeeping. A batch stays in the processor's cache.
constexpr size_t batch_size = 64 << 10;
constexpr size_t record_overhead = 16;

// caller::launch is 0 for untagged text. With this bit, it is the launch that a tag names.
// Otherwise it counts the work-groups that host threads have begun.
constexpr uint64_t on_device = uint64_t{1} << 63;

}  // namespace

collector::writer& collector::this_writer() {
  thread_local struct {
    const collector* owner;
    writer* own;
  } known{};
  if (known.owner != this) {
    watch_fatal_signals();
    const std::lock_guard lock(mutex_);
    known = {this, &writers_[std::this_thread::get_id()]};
  }
  return *known.own;
}

// A thread with a full lane passes on every lane, unless another is doing so. It waits for that one
// only once it is far ahead, which is how a slow reader slows a kernel.
template <class Work>
void collector::write_as_this_thread(Work work) {
  writer& own = this_writer();
  std::unique_lock own_lock(own.mutex);
  work(own);
  const size_t bytes = own.lane.bytes();
  own_lock.unlock();

  const bool must_wait = bytes >= 4 * batch_size || !holds_text_;
  if (bytes < batch_size && !must_wait) return;
  const auto lock =
      must_wait ? std::unique_lock(mutex_) : std::unique_lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (bytes >= batch_size) gather();
  ask_for_poll();
}

void collector::ask_for_poll() {
  if (holds_text_) return;
  holds_text_ = true;
  pipeline_.add_source(*this);
  pipeline_.wake();
}

caller collector::begin_group(uint32_t group) { return {origin::not_a_launch | ++groups_, group}; }

// Only the start of a call can be a tag.
void collector::add_call(std::string_view text) {
  if (const tag_match match = match_tag(text, marker()); match.found == tag_match::extent::whole)
    return add_call(match.value, text.substr(match.size));
  if (!text.empty()) write_as_this_thread([&](writer& own) { calls_.add(own.lane, {}, text); });
}

// A host thread runs a work-group from start to end, which tells apart the groups of two launches
// that run at once. It may then run the same group of the next launch, which the date tells apart.
void collector::add_call(tag from, std::string_view text) {
  if (text.empty()) return;
  // Asked before our lock is taken: a runtime may hold one of its own while it writes.
  const progress now = ledger_.observe_from_kernel();
  write_as_this_thread([&](writer& own) {
    const bool next_launch = now.any_running() && now.has_finished(own.date);
    if (next_launch || from.group != own.latest.group || own.latest.launch == 0)
      own.latest = begin_group(from.group);
    own.latest.item = from.item;
    own.date = now.clock;
    calls_.add(own.lane, own.latest, text);
  });
}

// Under one lock, so that no other thread's text comes between lines that were written together.
template <class Work>
void collector::write_at_once(Work work) {
  watch_fatal_signals();
  const std::lock_guard lock(mutex_);
  gather();
  ++batches_;
  work();
  pass_on();
}

void collector::add_groups(std::string_view text) {
  write_at_once([&] {
    caller latest;
    split_at_tags(
        text, marker(), [&](std::string_view part) { record(latest, part); },
        [&](tag from) {
          if (from.group != latest.group || latest.launch == 0) latest = begin_group(from.group);
          latest.item = from.item;
        });
  });
}

void collector::add_groups(const call_log& calls) {
  write_at_once([&] {
    caller latest;
    const std::string_view rest = calls.replay([&](uint32_t group) { latest = begin_group(group); },
                                               [&](uint16_t item, std::string_view text) {
                                                 latest.item = item;
                                                 record(latest, text);
                                               });
    record({}, rest);
  });
}

void collector::add_piece(std::string_view text) { append(this_writer().pieces, text); }

// A context prints from one thread at a time, so lanes would only slow it.
void collector::end_gpu_call(gpu_tag from, std::string_view last_piece) {
  text_buffer& text = this_writer().pieces;
  if (!last_piece.empty()) append(text, last_piece);
  const std::lock_guard lock(mutex_);
  if (from.serial() == 0) {
    record({}, view(text));
  } else {
    losses_.add(from.serial());
    record({on_device | from.launch(), from.group(), from.item()}, view(text));
  }
  if (text.size() != 0) ask_for_poll();
  text.clear();
}

// Passes on every lane, as it was at one moment.
template <class Work>
void collector::gather(Work while_writers_wait) {
  {
    std::vector<std::unique_lock<std::mutex>> locks;
    locks.reserve(writers_.size());
    for (auto& [id, each] : writers_) locks.emplace_back(each.mutex);
    while_writers_wait();
    if (!calls_.empty() || recorded_bytes_ != 0) ++batches_;
    calls_.begin_taking();
    for (auto& [id, each] : writers_) calls_.take(each.lane);
  }
  calls_.replay([&](caller from, std::string_view text) { record(from, text); });
  pass_on();
}

void collector::gather() {
  gather([] {});
}

// Text without a tag is that of a single work-item, so it keeps its order.
void collector::record(caller from, std::string_view text) {
  if (text.empty() || (from.launch != 0 && !is_chosen(from.group, from.item))) return;
  if (from.launch == 0) note_unfiltered_text();
  if (recorded_bytes_ >= batch_size) pass_on();
  records_.set_origin({.launch = from.launch,
                       .block = from.launch != 0 ? from.group : origin::nobody,
                       .source = source_});
  append(records_.text(), text);
  records_.end_record(from.item);
  recorded_bytes_ += text.size() + record_overhead;
  if (from.launch != 0) {
    has_tagged_text_ = true;
  } else if (suspects_untagged_ && suspects_untagged_.exchange(false)) {
    notice(
        "an OpenCL program's lines may interleave, because it was loaded from a binary that was "
        "saved without devprint; clear the cache that holds it");
  }
}

void collector::pass_on() {
  if (std::exchange(recorded_bytes_, 0) == 0) return;
  // Untagged text has no origin and nothing to assemble, but must not overtake what is held.
  if (std::exchange(has_tagged_text_, false) || pipeline_.holds_lines()) {
    pipeline_.add(records_);
  } else {
    pipeline_.add_text(stream::out, records_.all_text());
  }
  records_.clear();
}

// Only while the writers wait, and no kernel is printing.
void collector::end_streams() {
  for (auto& [id, each] : writers_) each.latest = {};
  if (const uint64_t lost = losses_.take_lost()) {
    notice_each_time(
        fmt::format("OpenCL output was lost: the driver's printf buffer overflowed by about {}",
                    counted(lost, "call")));
  }
}

void collector::deliver() {
  const progress now = ledger_.observe();
  ledger_.release_finished();
  deliver_as_of(now);
}

void collector::deliver_as_of(const progress& now) {
  const std::lock_guard lock(mutex_);
  bool idle = false;
  std::vector<uint64_t> running_groups;
  gather([&] {
    idle = now.idle && now.launches == ledger_.launches();
    if (idle) return end_streams();
    for (const auto& [id, each] : writers_) {
      if (each.latest.launch != 0 && !now.has_finished(each.date))
        running_groups.push_back(each.latest.launch);
    }
  });
  pipeline_.settle([&](uint16_t owner, uint64_t launch) {
    const bool may_continue = (launch & on_device) != 0 ||
                              std::ranges::find(running_groups, launch) != running_groups.end();
    return owner == source_ && (idle || !may_continue) ? launch_state::finished
                                                       : launch_state::unfinished;
  });
}

void collector::flush() {
  deliver();
  flush_host_output();  // a runtime that is not tapped has left its text there
}

void collector::finish(bool /*have_kernels_finished*/) {
  const bool idle = ledger_.observe().idle;  // exit handlers have run since the wait
  const std::lock_guard lock(mutex_);
  gather([&] {
    if (idle) end_streams();
  });
  pipeline_.settle(source_, idle ? launch_state::finished : launch_state::faulted);
  if (!idle)
    notice_loss("an OpenCL kernel had not finished at exit; what it has yet to print is lost");
}

activity collector::poll() {
  if (!holds_text_) return activity::asleep;
  const std::lock_guard lock(mutex_);
  gather();
  holds_text_ = false;
  // A writer that saw it still set has not asked for another poll.
  if (!calls_.empty()) holds_text_ = true;
  return holds_text_ ? activity::quiet : activity::asleep;
}

}  // namespace devprint::opencl
