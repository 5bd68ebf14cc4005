#include "assemble/assembler.hpp"

#include <tsl/robin_set.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "support/notice.hpp"

namespace devprint {
namespace {

// To hold a longer one would take copies of it, for which there may be no memory.
constexpr size_t longest_held_call = 64 << 20;

bool ends_all_lines(const record_batch& batch) { return batch.ends_line == batch.lanes; }

uint64_t median(std::vector<uint64_t> positions) {
  const auto middle = positions.begin() + std::ssize(positions) / 2;
  std::ranges::nth_element(positions, middle);
  return *middle;
}

}  // namespace

assembler::launch_entry& assembler::launch_of(const line_group& group) {
  return static_cast<launch_entry&>(*group.launch);
}

assembler::launch_entry& assembler::find_launch(const origin& from) {
  const launch_key key{from.source, from.launch, from.which, from.level};
  if (latest_launch_ == nullptr || latest_launch_->key != key) {
    latest_launch_ = &launches_[key];
    latest_launch_->key = key;
  }
  return *latest_launch_;
}

void assembler::add(record_list& records) {
  if (records.empty()) return;
  const bool is_too_long = records.all_text().size() > longest_held_call;
  if (is_too_long) settle([](uint16_t, uint64_t) { return launch_state::finished; });
  if (is_too_long || (!holds_lines() && std::ranges::all_of(records.batches(), ends_all_lines)))
    return receive_(records, {});
  {
    constexpr size_t batches_ahead = 8;
    const text_store::page_pointer page = store_.keep(records, position_ + 1);
    const std::span<const record_batch> batches = page->records.batches();
    for (size_t at = 0; at < batches.size(); ++at) {
      if (latest_launch_ != nullptr && at + batches_ahead < batches.size())
        latest_launch_->prefetch(batches[at + batches_ahead]);
      add_batch(page, batches[at]);
    }
  }
  write_front();
  if (needs_relief()) relieve_memory();
  writer_.flush();
}

void assembler::add_batch(const text_store::page_pointer& page, const record_batch& batch) {
  if (batch.follows_launch) end_launch(batch.from.source, *batch.follows_launch);
  launch_entry& launch = find_launch(batch.from);
  const held_launch::arrival next{page, batch, ++position_, now_};
  const lane_mask beginning = launch.continue_lines(next);
  if (beginning == 0) return;
  line_group& group =
      *groups_.emplace_back(std::make_shared<line_group>(launch, store_, batch, position_));
  ++launch.group_count;
  launch.begin_lines(group, next, beginning);
  if (launch.open_warps() > most_.open_warps) end_silent_warps(launch);
  if (launches_.size() > most_.open_warps) end_silent_launches();
}

// Calls prepare(launch_entry&) for each launch, with its groups listed, and then writes what may
// go.
template <class Prepare>
void assembler::sweep(reason why, Prepare prepare) {
  silent_open_lines_ = 0;
  silent_with_doubt_ = nullptr;
  for (auto& [key, launch] : launches_) {
    launch.groups.clear();
    launch.is_blocked = false;
  }
  for (const auto& group : groups_) launch_of(*group).groups.push_back(group.get());
  for (auto& [key, launch] : launches_) prepare(launch);
  write_what_may_overtake(why);
  write_front();
}

void assembler::end_launch(uint16_t source, uint64_t launch) {
  const auto is_ended = [&](const launch_key& key) {
    return std::get<0>(key) == source && std::get<1>(key) == launch;
  };
  const auto first = launches_.lower_bound({source, launch, {}, {}});
  if (first == launches_.end() || !is_ended(first->first)) return;
  sweep(reason::launch_ended, [&](launch_entry& each) {
    if (is_ended(each.key)) each.end_lines(each.groups, UINT64_MAX, false);
  });
}

// Ends the half of a launch's open groups that have been silent longest.
void assembler::end_silent_warps(launch_entry& crowded) {
  sweep(reason::launch_ended, [&](launch_entry& each) {
    if (&each != &crowded) return;
    std::vector<uint64_t> lasts;
    for (const line_group* group : each.groups) {
      if (group->open != 0) lasts.push_back(group->last);
    }
    each.end_lines(each.groups, median(std::move(lasts)), false);
  });
}

// Likewise, for a source that has each block as a launch.
void assembler::end_silent_launches() {
  std::vector<uint64_t> lasts;
  lasts.reserve(launches_.size());
  for (const auto& [key, launch] : launches_) lasts.push_back(launch.last_position());
  const uint64_t middle = median(std::move(lasts));
  sweep(reason::launch_ended, [&](launch_entry& each) {
    if (each.last_position() < middle) each.end_lines(each.groups, UINT64_MAX, false);
  });
}

void assembler::write(const std::shared_ptr<line_group>& group, lane_mask lanes) {
  shown_ = nullptr;
  launch_entry& launch = launch_of(*group);
  group->lines &= ~lanes;
  group->ended_alone &= ~lanes;
  if (group->lines == 0 && --launch.group_count == 0) {
    latest_launch_ = nullptr;
    launches_.erase(launch_key(launch.key));
  }
  writer_.add(group, lanes);
}

void assembler::write_front() {
  while (holds_lines()) {
    line_group& oldest = *groups_.front();
    if (oldest.open != 0 || !oldest.launch->is_decided(oldest)) break;
    const std::shared_ptr<line_group> taken = std::move(groups_.front());
    groups_.pop_front();
    write(taken, taken->lines);
  }
  writer_.write_until(holds_lines() ? groups_.front()->first : UINT64_MAX);
}

// A launch that has fallen silent may have ended unseen, before this one began. Then its lines come
// first, and this one may be the rest of its open ones.
bool assembler::may_follow_silent_launch(const line_group& group) const {
  const launch_entry& launch = launch_of(group);
  if (silent_with_doubt_ != nullptr && silent_with_doubt_ != &launch) return true;
  if (silent_open_lines_ == 0 || group.ended_in_step) return false;
  return group.from.launch >= origin::not_a_launch ||
         launch.lines_ended() < majority * silent_open_lines_;
}

// Whether a group's closed lines may be written ahead of older lines that are still held.
bool assembler::may_overtake(line_group& group, reason why) {
  if (group.is_due) return true;
  launch_entry& launch = launch_of(group);
  const bool is_decided = launch.is_decided(group);
  // What follows a line that may be shared may be the rest of it.
  launch.is_blocked = launch.is_blocked || group.maybe_shared() != 0 || !is_decided;
  if (now_ - launch.last_heard() >= overtake_after) {
    silent_open_lines_ += count_lanes(group.maybe_shared());
    if (!is_decided) silent_with_doubt_ = &launch;
  }
  if (why == reason::launch_ended || !is_decided) return false;
  if (why == reason::time && may_follow_silent_launch(group)) return false;
  if (why == reason::time && now_ - group.began < overtake_after) return false;
  // Only a wait for another launch is worth breaking into a line for.
  if (shown_ != nullptr && (why != reason::wait || shown_->launch == &launch)) return false;
  return !launch.is_blocked || (group.open == 0 && group.ended_in_step);
}

void assembler::write_what_may_overtake(reason why) {
  // A thread's lines keep their order, so none may pass a closed line of its own warp.
  tsl::robin_map<const held_launch*, tsl::robin_set<warp_id, warp_id::hash>> held_warps;
  const auto is_held = [&](const line_group& group) {
    const auto found = held_warps.find(group.launch);
    return found != held_warps.end() && found->second.contains(group.warp());
  };
  // With no more due, the rest need not be looked at.
  auto end = groups_.end();
  while (why == reason::launch_ended && end != groups_.begin() && !end[-1]->is_due) --end;
  std::vector<std::shared_ptr<line_group>> chosen;
  const auto kept_end = std::remove_if(groups_.begin(), end, [&](const auto& group) {
    const bool may_go = may_overtake(*group, why);
    if (group->closed() == 0) {
      group->is_due = false;
      return false;
    }
    if (!may_go || is_held(*group)) {
      held_warps[group->launch].insert(group->warp());
      return false;
    }
    chosen.push_back(group);
    return group->open == 0;
  });
  groups_.erase(kept_end, end);
  if (chosen.empty()) return;
  if (shown_ != nullptr && shown_->open != 0) overtake_shown_line();
  for (std::shared_ptr<line_group>& each : chosen) {
    const std::shared_ptr<line_group> group = std::move(each);
    group->is_due = false;
    write(group, group->closed());
  }
  writer_.write_until(UINT64_MAX);
}

// Nothing waits behind a lone line, so it is shown as it grows and may stay open for ever. A line
// that others have overtaken is likely to be overtaken again, and is not shown so soon.
bool assembler::show_lone_line() {
  line_group& only = *groups_.front();
  if (groups_.size() != 1 || only.open != only.lines || !std::has_single_bit(only.lines))
    return false;
  const bool is_ripe = only.is_overtaken ? now_ - only.launch->last_heard() >= longest_silence
                                         : now_ - only.began >= lone_line_delay_;
  if (shown_ == nullptr && !is_ripe) return true;
  only.has_several_calls = only.lines;
  only.cut = 0;
  writer_.add(groups_.front(), only.lines);
  writer_.write_until(UINT64_MAX);
  only.text.clear();
  only.is_shown = true;
  shown_ = &only;
  return true;
}

void assembler::overtake_shown_line() {
  shown_->launch->overtake(*shown_);
  shown_ = nullptr;
}

void assembler::tick(duration elapsed) {
  now_ += elapsed;
  if (!holds_lines()) return;
  if (!show_lone_line() && now_ - groups_.front()->began >= overtake_after && now_ >= next_sweep_) {
    // A sweep looks at every group, and must not take over a core.
    constexpr size_t groups_per_microsecond = 4;
    next_sweep_ = now_ + duration(groups_.size() / groups_per_microsecond);
    if (shown_ != nullptr && groups_.size() > 1 &&
        now_ - groups_[1]->began >= longest_wait_for_shown_line)
      overtake_shown_line();
    sweep(reason::time, [&](launch_entry& each) {
      if (now_ - each.last_heard() >= longest_silence)
        return each.end_lines(each.groups, UINT64_MAX, false);
      if (shown_ != nullptr && shown_->launch == &each && shown_->has_blank_tail == 0) return;
      each.close_blank_lines(each.groups, now_ - overtake_after);
      each.pass_paused_lines(each.groups, now_ - overtake_after);
    });
  }
  writer_.flush();
}

void assembler::settle(const judge& state_of) {
  if (!holds_lines()) return;
  // A program may wait for other streams very often, and a sweep looks at every group.
  bool has_news = std::exchange(settled_at_, position_) != position_;
  for (auto& [key, launch] : launches_) {
    launch.state = state_of(std::get<0>(key), std::get<1>(key));
    has_news = has_news || launch.state != launch_state::unfinished;
  }
  if (!has_news) return;
  sweep(reason::wait, [&](launch_entry& each) {
    if (each.state != launch_state::unfinished)
      return each.end_lines(each.groups, UINT64_MAX, each.state == launch_state::faulted);
    if (shown_ == nullptr || shown_->launch != &each) each.pass_paused_lines(each.groups, now_);
  });
  writer_.flush();
}

// Lines that are on their way to a sink still take memory, which another relief would not free.
bool assembler::needs_relief() const {
  return groups_.size() > group_limit_ ||
         (store_.memory() > most_.text_memory &&
          store_.memory_taken() - taken_at_relief_ > most_.text_memory / 4);
}

// Whole lines overtake open ones first. If that frees too little, text goes to the file, and lines
// that are in doubt are decided.
void assembler::relieve_memory() {
  const bool has_too_many = groups_.size() > group_limit_;
  if (has_too_many && shown_ != nullptr) overtake_shown_line();
  sweep(reason::memory, [&](launch_entry& each) {
    if (shown_ == nullptr) each.pass_paused_lines(each.groups, now_);
  });
  if (has_too_many && groups_.size() > most_.groups / 2)
    sweep(reason::memory, [](launch_entry& each) { each.force_decision(each.groups); });
  // What is left is open, which the size of the GPU limits.
  if (has_too_many) group_limit_ = std::max(most_.groups, groups_.size() + groups_.size() / 4);

  writer_.flush();
  taken_at_relief_ = store_.memory_taken();
  if (store_.memory() > most_.text_memory / 2) spill();
}

void assembler::spill() {
  std::vector<held_text*> texts;
  texts.reserve(groups_.size());
  for (const auto& group : groups_) texts.push_back(&group->text);
  try {
    held_text::spill(texts);
  } catch (const std::system_error& error) {
    notice("{}; long lines may be split", error.what());
    settle([](uint16_t, uint64_t) { return launch_state::faulted; });
  }
}

}  // namespace devprint
