#include "opencl/collector.hpp"

#include <optional>
#include <thread>
#include <utility>

#include "opencl/binary_store.hpp"
#include "output/filter.hpp"
#include "output/notice.hpp"
#include "output/signal_mask.hpp"

namespace devprint::opencl {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr size_t batch_size = 32 << 10;
constexpr auto tick_length = 5ms;

// block_id::launch is 0 for untagged text. With this bit, it is the launch that a tag names.
// Otherwise it counts the work-groups that host threads have begun.
constexpr uint64_t on_device = uint64_t{1} << 63;

}  // namespace

void collector::add(std::string_view text, framing unit) {
  // Asked before our lock is taken: a runtime may hold one of its own while it writes.
  std::optional<progress> now;
  if (unit <= framing::host_piece && text.starts_with(marker_lead))
    now = ledger_.observe_from_kernel();

  const std::lock_guard lock(mutex_);
  ++writes_;
  writer& from =
      writers_.try_emplace(std::this_thread::get_id(), tag_scanner(marker())).first->second;
  if (now) from.seen = *now;
  const auto on_text = [&](std::string_view part) { add_text(from, part); };
  const auto on_tag = [&](tag value) { begin_call(from, value, unit); };
  if (unit != framing::host_call) {
    from.scanner.feed(text, on_text, on_tag);
  } else if (const tag_match match = match_tag(text, marker());
             match.found == tag_match::extent::whole) {
    on_tag(match.value);
    on_text(text.substr(match.size));
  } else {
    on_text(text);
  }
  if (unit == framing::host_call || unit == framing::whole_groups) {
    on_text(from.scanner.finish());
    end_record();
    from.in_tagged_call = false;
  }

  if (unit == framing::whole_groups || records_.all_text().size() >= batch_size) pass_on();
  if (holds_text_) return;
  if (!has_thread_) {
    const signals_blocked mask;
    std::thread([this] { keep_time(); }).detach();
  }
  has_thread_ = holds_text_ = true;
  wake_.notify_one();
}

// A host thread runs a work-group from start to end, which tells apart the groups of two launches
// that run at once. It may then run the same group of the next launch, which the date tells apart.
void collector::begin_call(writer& from, tag value, framing unit) {
  end_record();
  if (records_.all_text().size() >= batch_size) pass_on();
  const bool next_launch = unit == framing::whole_groups
                               ? !from.in_tagged_call
                               : from.seen.any_running() && from.seen.has_finished(from.date);
  if (unit == framing::device_piece) {
    from.block = {source_, on_device | value.group >> 32, value.group & UINT32_MAX};
  } else if (next_launch || value.group != from.block.index || from.block.launch == 0) {
    from.block = {source_, block_id::not_a_launch | ++groups_, value.group};
  }
  if (value.serial != 0) losses_.add(value.serial);
  from.date = from.seen.clock;
  from.item = value.item;
  from.in_tagged_call = true;
}

// Text without a tag is that of a single work-item, so it keeps its order.
void collector::add_text(const writer& from, std::string_view text) {
  if (text.empty()) return;
  if (recording_ != &from) {
    if (!from.in_tagged_call) note_unfiltered_text();
    if (from.in_tagged_call && !is_chosen(from.block.index, from.item)) return;
    end_record();
    records_.set_block(from.in_tagged_call ? from.block : block_id{source_, 0, block_id::nobody});
    recorded_item_ = from.in_tagged_call ? from.item : 0;
    has_tagged_text_ = has_tagged_text_ || from.in_tagged_call;
    recording_ = &from;
    if (!from.in_tagged_call && suspects_untagged_ && suspects_untagged_.exchange(false)) {
      notice(
          "an OpenCL program's lines may interleave, because it was loaded from a binary that was "
          "saved without devprint; clear the cache that holds it");
    }
  }
  append(records_.text(), text);
}

void collector::end_record() {
  records_.end_record(recorded_item_);
  recording_ = nullptr;
}

void collector::pass_on() {
  end_record();
  // Untagged text has no origin and nothing to assemble, but must not overtake what is held.
  if (std::exchange(has_tagged_text_, false) || pipeline_.holds_lines()) {
    pipeline_.add(records_);
  } else {
    pipeline_.add_text(stream::out, records_.all_text());
  }
  records_.clear();
}

// Only while no kernel is printing.
void collector::end_streams() {
  for (auto& [id, each] : writers_) add_text(each, each.scanner.finish());
  end_record();
  writers_.clear();
  if (const uint64_t lost = losses_.take_lost())
    notice("OpenCL output was lost: the driver's printf buffer overflowed by {} calls", lost);
}

void collector::settle_all(launch_state state) {
  pass_on();
  pipeline_.settle(
      [&](const block_id& id) { return id.source == source_ ? state : launch_state::running; });
}

void collector::deliver() {
  const progress now = ledger_.observe();
  ledger_.release_finished();
  deliver_as_of(now);
}

void collector::deliver_as_of(const progress& now) {
  const std::lock_guard lock(mutex_);
  if (now.idle && now.launches == ledger_.launches()) {
    end_streams();
    return settle_all(launch_state::finished);
  }
  pass_on();
  pipeline_.settle([&](const block_id& id) {
    if (id.source != source_) return launch_state::running;
    const bool may_continue =
        (id.launch & on_device) != 0 || std::ranges::any_of(writers_, [&](const auto& each) {
          return each.second.block == id && !now.has_finished(each.second.date);
        });
    return may_continue ? launch_state::unknown : launch_state::finished;
  });
}

bool collector::outwait_launches() {
  constexpr auto longest_silence = 2s;
  const auto give_up = clock::now() + 30s;
  auto last_text = clock::now();
  for (uint64_t writes = writes_; !ledger_.observe().idle; std::this_thread::sleep_for(1ms)) {
    if (const uint64_t latest = writes_; std::exchange(writes, latest) != latest)
      last_text = clock::now();
    if (clock::now() > std::min(last_text + longest_silence, give_up)) return false;
  }
  return true;
}

void collector::finish_for_exit() {
  if (pipeline_.is_busy_on_this_thread()) return;
  const bool idle = ledger_.observe().idle;
  const std::lock_guard lock(mutex_);
  if (idle) end_streams();
  settle_all(idle ? launch_state::finished : launch_state::faulted);
  if (!idle) notice("an OpenCL kernel had not finished at exit; what it has yet to print is lost");
}

void collector::deliver_after_fault() {
  if (!holds_text_) return;
  faulted_ = true;
  // The thread may be waiting for a lock that the faulting one holds.
  for (int naps = 0; faulted_ && holds_text_ && naps < 2000; ++naps)
    std::this_thread::sleep_for(1ms);
}

void collector::keep_time() {
  for (;;) {
    std::this_thread::sleep_for(tick_length);
    std::unique_lock lock(mutex_);
    guarded([&] {
      if (faulted_) {
        settle_all(launch_state::faulted);
        faulted_ = false;
      }
      pass_on();
      pipeline_.tick(tick_length);
    });
    holds_text_ = pipeline_.holds_lines();
    wake_.wait(lock, [&] { return holds_text_.load(); });
  }
}

}  // namespace devprint::opencl
