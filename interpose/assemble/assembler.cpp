#include "assemble/assembler.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace devprint {
namespace {

using enum held_record::flag;

constexpr size_t write_size = 256 << 10;

// When the oldest line has waited its longest, the open lines this old are given up with it. The
// margin takes in a shared line whose records arrived over a short time.
constexpr assembler::duration stale_age = std::chrono::milliseconds(2500);

size_t footprint(const held_record& record) { return sizeof record + record.size; }

}  // namespace

size_t assembler::block_hash::operator()(const block_id& id) const {
  constexpr uint64_t odd = 0x9E3779B97F4A7C15;
  return (id.source * odd + id.launch) * odd + id.index;
}

uint64_t assembler::block::oldest_open() {
  const auto has_closed = [&](const opening& each) {
    return open[each.thread].first != each.first;
  };
  while (closed_openings < openings.size() && has_closed(openings[closed_openings]))
    ++closed_openings;
  if (closed_openings > openings.size() / 2) {
    openings.erase(openings.begin(), openings.begin() + static_cast<ptrdiff_t>(closed_openings));
    closed_openings = 0;
  }
  return openings.empty() ? never : openings[closed_openings].first;
}

size_t assembler::block::memory() const {
  return open.capacity() * sizeof(open_line) + openings.capacity() * sizeof(opening);
}

size_t assembler::memory() const {
  // A block's share of the map is about its own size.
  return log_.memory() + runs_.size() * sizeof(run) + blocks_.size() * 2 * sizeof(block) +
         block_bytes_;
}

void assembler::add(const record_list& records) {
  const std::string_view all = records.all_text();
  if (records.empty()) return;
  const bool too_long_to_hold = all.size() > memory_cap_;
  if (too_long_to_hold) settle([](const block_id&) { return launch_state::finished; });
  if (too_long_to_hold || (!holds_lines() && records.all_end_lines())) return pass(records);

  const char* const stored = log_.store(all);
  records.visit(
      [&](const block_id& id) { begin_run(blocks_.try_emplace(id, id).first->second, now_); },
      [&](uint32_t thread, std::string_view text, ending end) {
        add_call(*runs_.back().owner, static_cast<uint16_t>(thread),
                 {stored + (text.data() - all.data()), text.size()}, end);
      });
  release_ready_front();
  if (memory() > memory_cap_) relieve_memory();
  flush();
}

void assembler::pass(const record_list& records) {
  records.for_each_stream([&](stream which, std::string_view all, size_t first, size_t end) {
    if (all.empty()) return;
    if (observe_) {
      block_id id;
      records.visit([&](const block_id& next) { id = next; },
                    [&](uint32_t thread, std::string_view text, ending /*end*/) {
                      if (!text.empty()) observe_(id, thread, text.size());
                    },
                    first, end);
    }
    write_(which, all);
  });
}

void assembler::begin_run(block& owner, duration held_since) {
  runs_.push_back({log_.end(), &owner, held_since});
  ++owner.runs;
}

// A call is never split, even at a newline inside it: stock printf keeps a call together.
void assembler::add_call(block& owner, uint16_t thread, std::string_view text, ending end) {
  if (end != ending::at_newline)
    return push(owner, thread, text,
                end == ending::closed ? ends_line | never_shared : never_shared);
  const auto flags = static_cast<uint8_t>((text.back() == '\n' ? ends_line : 0) |
                                          (text.front() == '\n' ? leads_with_newline : 0));
  // A thread that writes "\nvalue %d" ends each of its lines by beginning the next.
  if (flags == leads_with_newline && thread < owner.open.size()) {
    const uint64_t first = owner.open[thread].first;
    if (first != never && log_[first].has(leads_with_newline)) close(owner, thread);
  }
  push(owner, thread, text, flags);
}

// Adds a record to the last run, and to its thread's open line if there is one.
void assembler::push(block& owner, uint16_t thread, std::string_view text, uint8_t flags) {
  const uint64_t index = log_.end();
  const bool ends = (flags & ends_line) != 0;
  const bool continues = thread < owner.open.size() && owner.open[thread].first != never;
  log_.push_back() = {
      .data = text.data(),
      .size = static_cast<uint32_t>(text.size()),
      .thread = thread,
      .flags = flags,
      .written = false,
      .to_previous = continues ? static_cast<uint32_t>(index - owner.open[thread].last) : 0,
      .to_last = ends ? 0 : held_record::still_open};
  runs_.back().end = index + 1;
  if (continues) {
    owner.open[thread].last = index;
    if (ends) close(owner, thread);
    return;
  }
  ++held_lines_;
  ++owner.held_lines;
  if (ends) return;
  block_bytes_ -= owner.memory();
  if (thread >= owner.open.size()) owner.open.resize(std::bit_ceil(size_t{thread} + 1));
  owner.open[thread] = {index, index};
  owner.openings.push_back({index, thread});
  block_bytes_ += owner.memory();
}

void assembler::close(block& owner, uint32_t thread) {
  block::open_line& line = owner.open[thread];
  log_[line.first].to_last = static_cast<uint32_t>(line.last - line.first);
  log_[line.last].flags |= ends_line;
  line.first = never;
}

void assembler::pop_front() {
  if (const held_record& oldest = log_[log_.begin()]; oldest.written)
    written_bytes_ -= footprint(oldest);
  log_.pop_front();
  if (runs_.front().end > log_.begin()) return;
  if (block& owner = *runs_.front().owner; --owner.runs == 0) {
    block_bytes_ -= owner.memory();
    blocks_.erase(block_id(owner.id));
  }
  runs_.pop_front();
  log_.trim();
}

uint64_t assembler::last_of(const block& owner, uint64_t first) {
  const held_record& record = log_[first];
  return record.to_last == held_record::still_open ? owner.open[record.thread].last
                                                   : first + record.to_last;
}

// An open line is never ready, as it is its own block's oldest at the latest.
bool assembler::is_ready(block& owner, uint64_t first) {
  return owner.oldest_open() > last_of(owner, first);
}

// The line's first record must know its last.
template <class Use>
void assembler::for_each_in_line(uint64_t first, Use use) {
  line_.clear();
  for (uint64_t index = first + log_[first].to_last; index != first;
       index -= line_.back()->to_previous) {
    line_.push_back(&log_[index]);
    log_.prefetch_after(index);
  }
  use(log_[first]);
  std::for_each(line_.rbegin(), line_.rend(), [&](held_record* record) { use(*record); });
}

bool assembler::has_newline(uint64_t last) {
  for (uint64_t index = last;; index -= log_[index].to_previous) {
    const held_record& record = log_[index];
    if (record.text().find('\n') != std::string_view::npos) return true;
    if (record.to_previous == 0) return record.has(shown_newline);
  }
}

void assembler::release_ready_front() {
  for (; !log_.empty(); pop_front()) {
    if (log_[log_.begin()].written) continue;
    if (!is_ready(*runs_.front().owner, log_.begin())) return;
    emit_line(*runs_.front().owner, log_.begin());
  }
}

void assembler::tick(duration elapsed) {
  now_ += elapsed;
  if (!holds_lines()) return;
  const duration age = now_ - runs_.front().held_since;
  if (held_lines_ == 1) {
    if (log_[log_.begin()].has(shown) || age >= lone_line_delay_) show_lone_line();
  } else if (age >= longest_hold) {
    give_up(end_of_older(stale_age), end_of_older(longest_hold));
  }
  flush();
}

// The end of the records that have been held at least this long. The front must be one of them.
uint64_t assembler::end_of_older(duration age) const {
  return std::prev(std::ranges::partition_point(
                       runs_, [&](const run& each) { return now_ - each.held_since >= age; }))
      ->end;
}

// Nothing waits behind a lone line, so it is shown as it grows and may stay open for ever. An empty
// record keeps its place.
void assembler::show_lone_line() {
  block& owner = *runs_.front().owner;
  const held_record first = log_[log_.begin()];
  const bool newline = has_newline(last_of(owner, log_.begin()));
  emit_line(owner, log_.begin());
  begin_run(owner, now_);
  push(owner, first.thread, {},
       static_cast<uint8_t>(first.flags | shown | (newline ? shown_newline : 0)));
  release_ready_front();
}

void assembler::settle(const judge& state_of) {
  if (!holds_lines()) return;
  sweep([&](block& owner) { return state_of(owner.id); }, 0);
  if (written_bytes_ > log_.memory() / 2) compact();
  flush();
}

// Writes the blocks with a line open since before `stale`, and any line begun before `overdue`.
void assembler::give_up(uint64_t stale, uint64_t overdue) {
  sweep(
      [&](block& owner) {
        return owner.oldest_open() < stale ? launch_state::finished : launch_state::running;
      },
      overdue);
}

// Whole lines overtake open ones first, and then open lines are packed. Only if that frees too
// little are they given up.
void assembler::relieve_memory() {
  const size_t enough = memory_cap_ - memory_cap_ / 4;
  sweep([](block&) { return launch_state::unknown; }, 0);
  if (held_lines_ == 1) return show_lone_line();  // packing it would take several copies
  if (memory() - written_bytes_ > enough && choose_lines_to_join()) compact();
  while (holds_lines() && memory() - written_bytes_ > enough) {
    give_up(
        std::max(std::midpoint(log_.begin(), log_.end()), runs_.front().owner->oldest_open() + 1),
        0);
  }
  if (memory() > enough) compact();
}

// Writes the lines that their block's state lets go, and the lines begun before `overdue`.
void assembler::sweep(const std::function<launch_state(block&)>& state_of, uint64_t overdue) {
  for (auto& [id, owner] : blocks_) {
    owner.state = state_of(owner);
    owner.shared_from = never;
    if (owner.state != launch_state::finished) continue;
    for (const block::open_line& line : owner.open) {
      // A thread that prints newlines of its own is not sharing a line, though it leaves one open.
      if (line.first < owner.shared_from && !log_[line.first].has(never_shared) &&
          !has_newline(line.last))
        owner.shared_from = line.first;
    }
  }

  uint64_t index = log_.begin();
  for (const run& each : runs_) {
    block& owner = *each.owner;
    const bool all = owner.state >= launch_state::finished;
    if (owner.state == launch_state::running && index >= overdue) index = each.end;
    for (; index < each.end; ++index) {
      held_record& record = log_[index];
      if (record.written) continue;
      if (record.to_previous != 0) {
        if (all) emit(owner, record);  // of a shared line, or it would have gone with its first
      } else if (last_of(owner, index) >= owner.shared_from && !record.has(never_shared)) {
        begin_writing(owner, index);
        emit(owner, record);
      } else if (all || index < overdue ||
                 (owner.state == launch_state::unknown && is_ready(owner, index))) {
        emit_line(owner, index);
      }
    }
  }
  release_ready_front();
}

// Joining a line's records frees most of their memory but forgets their arrival order. So it is for
// the blocks least likely to be sharing: those that have long been printing and have ended no line.
bool assembler::choose_lines_to_join() {
  const uint64_t quarter = (log_.end() - log_.begin()) / 4;
  bool any = false;
  for (auto each = runs_.rbegin(); each != runs_.rend() && each->end > log_.end() - quarter;
       ++each) {
    block& owner = *each->owner;
    if (owner.joins_lines || owner.oldest_open() > log_.end() - 2 * quarter) continue;
    const auto is_open = [](const block::open_line& line) { return line.first != never; };
    owner.joins_lines =
        std::cmp_equal(std::ranges::count_if(owner.open, is_open), owner.held_lines);
    any = any || owner.joins_lines;
  }
  return any;
}

// Moves the unwritten records to the back, which frees the written ones between them.
void assembler::compact() {
  for (auto& [id, owner] : blocks_) {
    for (block::open_line& line : owner.open) {
      if (line.first != never)
        log_[line.first].to_last = static_cast<uint32_t>(line.last - line.first);
      line = {};
    }
    owner.held_lines = 0;
    owner.openings.clear();
    owner.closed_openings = 0;
  }
  held_lines_ = 0;
  text_buffer joined;
  for (const uint64_t old_end = log_.end(); log_.begin() < old_end; pop_front()) {
    const held_record& record = log_[log_.begin()];
    if (record.written) continue;
    const run from = runs_.front();
    if (runs_.back().end <= old_end || runs_.back().owner != from.owner ||
        runs_.back().held_since != from.held_since) {
      begin_run(*from.owner, from.held_since);
    }
    std::string_view text = record.text();
    if (from.owner->joins_lines) {
      joined.clear();
      for_each_in_line(log_.begin(), [&](held_record& part) {
        append(joined, part.text());
        mark_written(part);
      });
      text = view(joined);
    }
    push(*from.owner, record.thread, {log_.store(text), text.size()}, record.flags);
  }
  for (auto& [id, owner] : blocks_) owner.joins_lines = false;
}

void assembler::begin_writing(block& owner, uint64_t first) {
  if (log_[first].to_last == held_record::still_open) close(owner, log_[first].thread);
  --held_lines_;
  --owner.held_lines;
}

void assembler::emit_line(block& owner, uint64_t first) {
  begin_writing(owner, first);
  for_each_in_line(first, [&](held_record& record) { emit(owner, record); });
}

void assembler::mark_written(held_record& record) {
  record.written = true;
  written_bytes_ += footprint(record);
}

// Prefers to write up to a line's end, so that other writers to the same file cannot split a line.
void assembler::emit(const block& owner, held_record& record) {
  if (owner.id.which != output_stream_) {
    flush();
    output_stream_ = owner.id.which;
  }
  if (observe_ && record.size != 0) observe_(owner.id, record.thread, record.size);
  append(output_, record.text());
  mark_written(record);
  if (output_.size() >= write_size &&
      (record.text().ends_with('\n') || output_.size() >= 4 * write_size))
    flush();
}

void assembler::flush() {
  if (output_.size() == 0) return;
  write_(output_stream_, view(output_));
  output_.clear();
}

}  // namespace devprint
