#include "assemble/held_launch.hpp"

#include <tsl/robin_set.h>

#include <ranges>

namespace devprint {
namespace {

bool are_in_step(const record_batch& batch, lane_mask lanes) {
  return batch.is_one_call && !std::has_single_bit(lanes);
}

bool is_bare_newline(const record_batch& batch) {
  return batch.ends_line == batch.lanes && batch.leads_with_newline == batch.lanes &&
         batch.text_size == count_lanes(batch.lanes);
}

// Whether a few of a group's lanes have ended a line that the rest have left open.
bool looks_shared(const line_group& group) {
  return group.maybe_shared() != 0 && group.closed() != 0 &&
         count_lanes(group.closed()) < majority * count_lanes(group.open);
}

// Whether the first line to end after some open one was ended by one thread's bare newline.
bool has_lone_newline_after_fragment(std::span<line_group* const> groups) {
  tsl::robin_set<uint64_t> counts_before;
  for (const line_group* each : groups) {
    if (each->ends_with_lone_newline) counts_before.insert(each->lines_ended_before);
  }
  return std::ranges::any_of(groups, [&](const line_group* each) {
    return each->maybe_shared() != 0 && counts_before.contains(each->lines_ended_before);
  });
}

class thread_set {
 public:
  void add(const warp_id& warp, lane_mask lanes) {
    if (lanes == 0) return;
    lane_mask& known = lanes_[warp];
    size_ += count_lanes(lanes & ~known);
    known |= lanes;
  }
  [[nodiscard]] lane_mask lanes_of(const warp_id& warp) const {
    const auto found = lanes_.find(warp);
    return found != lanes_.end() ? found->second : 0;
  }
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  tsl::robin_map<warp_id, lane_mask, warp_id::hash> lanes_;
  uint64_t size_ = 0;
};

// The lines that ended alone and overlap a fragment that was never closed ended a shared line, and
// so did those that overlap them in turn. Returns where the first of them all begins.
uint64_t spread_sharing(std::span<line_group* const> groups, uint64_t shared_from,
                        uint64_t fragments) {
  thread_set closers;
  for (const line_group* group : groups | std::views::reverse) {
    if (group->ended_alone != 0 && group->last_lone_end >= shared_from) {
      shared_from = std::min(shared_from, group->first);
      closers.add(group->warp(), group->ended_alone);
    }
  }
  return closers.size() > majority * fragments ? UINT64_MAX : shared_from;
}

}  // namespace

void held_launch::prefetch(const record_batch& batch) const {
  constexpr size_t cache_line = 64;
  const auto warp = warps_.find({batch.from.block, batch.first_thread});
  if (warp == warps_.end()) return;
  for (size_t offset = 0; offset < sizeof(line_group); offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(warp->second.groups) + offset, 1);
}

lane_mask held_launch::continue_lines(const arrival& next) {
  const record_batch& batch = next.batch;
  last_heard_ = next.now;
  last_position_ = next.position;
  lines_ended_before_ = lines_ended_;
  lines_ended_ += count_lanes(batch.ends_line);
  const warp_id id{batch.from.block, batch.first_thread};
  const auto warp = warps_.find(id);
  lane_mask unplaced = batch.lanes;
  if (warp == warps_.end()) return unplaced;

  bool has_closed_group = false;
  for (line_group* group = warp->second.groups; group != nullptr && unplaced != 0;
       group = group->next_in_warp) {
    lane_mask lanes = group->open & batch.lanes;
    if (lanes == 0) continue;
    // A thread that writes "\nvalue %d" ends each of its lines by beginning the next.
    const lane_mask restarting = batch.leads_with_newline & ~batch.ends_line;
    if (const lane_mask ended = lanes & restarting & group->leads_with_newline; ended != 0) {
      group->last = next.position;
      close(*group, ended, are_in_step(batch, restarting));
      lines_ended_ += count_lanes(ended);
      lanes &= ~ended;
    }
    if (lanes != 0) {
      if (!is_bare_newline(batch)) {
        cuts_.note_continuation(*group, batch.from.site, next.position, next.now);
      } else if (std::has_single_bit(batch.lanes) && maybe_shared_lines_ > 1) {
        cuts_.note_newline(*group, lowest_lane(lanes), next.position);
      }
      group->has_several_calls |= lanes;
      add_piece(*group, next, lanes);
      unplaced &= ~lanes;
    }
    count_open_lines(*group);
    has_closed_group = has_closed_group || group->open == 0;
  }
  if (has_closed_group) unlink_closed_groups(id);
  return unplaced;
}

void held_launch::begin_lines(line_group& group, const arrival& next, lane_mask lanes) {
  cuts_.note_beginning(group.warp(), lanes, next.batch.from.site);
  group.lines = group.open = lanes;
  group.leads_with_newline = lanes & next.batch.leads_with_newline;
  group.began = next.now;
  add_piece(group, next, lanes);
  if (group.open == 0) return;
  open_warp& warp =
      warps_.try_emplace(group.warp(), open_warp{nullptr, next.position}).first.value();
  group.next_in_warp = std::exchange(warp.groups, &group);
  count_open_lines(group);
}

void held_launch::add_piece(line_group& group, const arrival& next, lane_mask lanes) const {
  const record_batch& batch = next.batch;
  group.text.append(next.page, batch, lanes);
  group.most_text += batch.text_size;
  group.last = next.position;
  if ((lanes & ~batch.ends_line) != 0) group.last_open_call = {next.position, batch.from.site};
  group.last_heard = next.now;
  group.lines_ended_before = lines_ended_before_;
  group.has_company = group.has_company || !std::has_single_bit(batch.lanes);
  group.has_inner_newline |= lanes & batch.has_inner_newline;
  group.has_blank_tail = (group.has_blank_tail & ~lanes) | (lanes & batch.has_blank_tail);
  group.is_stream |= lanes & batch.is_stream;
  group.ends_with_lone_newline = std::has_single_bit(batch.lanes) && is_bare_newline(batch);
  close(group, lanes & batch.ends_line, are_in_step(batch, batch.ends_line));
}

// Lanes that end their lines in one call are each ending their own.
void held_launch::close(line_group& group, lane_mask lanes, bool in_step) {
  group.open &= ~lanes;
  lanes &= ~group.is_stream;
  if (in_step || lanes == 0) return;
  group.ended_in_step = false;
  if ((lanes & group.has_several_calls) == 0) return;
  group.ended_alone |= lanes & group.has_several_calls;
  group.last_lone_end = group.last;
}

// A group's count never rises after the first time, so the list stays in order.
void held_launch::count_open_lines(line_group& group) {
  const uint32_t count = count_lanes(group.maybe_shared());
  const uint32_t before = std::exchange(group.counted_lanes, count);
  maybe_shared_lines_ = maybe_shared_lines_ + count - before;
  if (before == 0 && count != 0) group.place = maybe_shared_.insert(maybe_shared_.end(), &group);
  if (before != 0 && count == 0) maybe_shared_.erase(group.place);
}

void held_launch::unlink_closed_groups(const warp_id& id) {
  const auto warp = warps_.find(id);
  if (warp == warps_.end()) return;  // memory ran out as its group began
  for (line_group** link = &warp.value().groups; *link != nullptr;) {
    if ((*link)->open == 0) {
      *link = (*link)->next_in_warp;
    } else {
      link = &(*link)->next_in_warp;
    }
  }
  if (warp->second.groups == nullptr) warps_.erase(warp);
}

// A line that ended alone is its thread's own once the lines that were open then have closed too.
// Lanes that print in step may be taking turns to end their lines, so they must all have none open.
bool held_launch::is_decided(line_group& group) const {
  if (group.is_due) return true;
  if (cuts_.is_unsure() && group.has_several_calls != 0) return false;
  cuts_.apply_to(group);
  if (group.ended_alone == 0 || maybe_shared_.empty()) return true;
  if (maybe_shared_.front()->first <= group.last_lone_end) return false;
  if (!group.has_company) return true;
  const auto warp = warps_.find(group.warp());
  return warp == warps_.end() || warp->second.busy_since >= group.last_lone_end;
}

void held_launch::end_lines(std::span<line_group* const> groups, uint64_t position,
                            bool were_cut_short) {
  cuts_.stop_waiting(duration::max());
  uint64_t shared_from = UINT64_MAX;
  uint64_t fragments = 0;
  for (line_group* group : groups) {
    cuts_.apply_to(*group);
    if (group->last >= position || group->open == 0) continue;
    if (!were_cut_short) {
      // A thread that prints newlines of its own shows no sharing, though it leaves a line open.
      const lane_mask evidence = group->maybe_shared() & ~group->has_inner_newline;
      if (evidence != 0) shared_from = std::min(shared_from, group->first);
      fragments += count_lanes(evidence);
      group->is_shared |= evidence;
      const lane_mask rest = group->open & ~evidence;
      close(*group, rest, !std::has_single_bit(rest));
    }
    group->open = 0;
    count_open_lines(*group);
    unlink_closed_groups(group->warp());
  }
  if (fragments != 0) shared_from = spread_sharing(groups, shared_from, fragments);
  for (line_group* group : groups) {
    if (group->last_lone_end >= shared_from)
      group->is_shared |= std::exchange(group->ended_alone, 0);
    group->is_due = group->is_due || group->last < position;
  }
}

void held_launch::overtake(line_group& group) {
  group.is_overtaken = true;
  count_open_lines(group);
}

void held_launch::pass_paused_lines(std::span<line_group* const> groups, duration time) {
  cuts_.stop_waiting(time);
  if (std::ranges::any_of(groups, [](const line_group* each) { return looks_shared(*each); }) ||
      has_lone_newline_after_fragment(groups))
    return;
  const uint64_t enough = majority * maybe_shared_lines_;
  for (line_group* group : groups) {
    if (group->maybe_shared() != 0 && group->last_heard <= time &&
        lines_ended_ - group->lines_ended_before >= enough)
      overtake(*group);
  }
}

void held_launch::close_blank_lines(std::span<line_group* const> groups, duration time) {
  for (line_group* group : groups) {
    const lane_mask blank = group->open & group->has_blank_tail;
    if (blank == 0 || group->last_heard > time) continue;
    close(*group, blank, !std::has_single_bit(blank));
    count_open_lines(*group);
    unlink_closed_groups(group->warp());
  }
}

// Threads are taken to be sharing lines if many have ended none, and they are either in step with
// those that do, or few enough to be one block.
void held_launch::force_decision(std::span<line_group* const> groups) {
  constexpr uint64_t largest_block = 1024;
  thread_set closers;
  for (const line_group* group : groups) closers.add(group->warp(), group->closed());
  if (closers.size() == 0) return;
  uint64_t others = 0;
  bool are_in_step = false;
  for (const line_group* group : groups) {
    const lane_mask closing = closers.lanes_of(group->warp());
    others += count_lanes(group->maybe_shared() & ~closing);
    are_in_step = are_in_step || (closing != 0 && looks_shared(*group));
  }
  if (closers.size() <= majority * others && (are_in_step || others <= largest_block))
    return end_lines(groups, UINT64_MAX, false);
  cuts_.stop_waiting(duration::max());
  for (line_group* group : groups) {
    cuts_.apply_to(*group);
    group->is_due = true;
  }
}

}  // namespace devprint
