// The lines that one launch has open, and the evidence on whether its threads share lines.
#pragma once

#include <tsl/robin_map.h>

#include <span>

#include "assemble/cut_finder.hpp"
#include "assemble/line_group.hpp"

namespace devprint {

// Threads that end their lines outvote those that do not, once they are over twice as many.
constexpr uint64_t majority = 2;

// Not thread-safe. The assembler owns the groups.
class held_launch {
 public:
  using duration = line_group::duration;

  // A batch, as it arrives.
  struct arrival {
    const text_store::page_pointer& page;
    const record_batch& batch;
    uint64_t position;
    duration now;
  };

  // Adds a batch's records to the open lines of their threads. Returns the lanes that have none,
  // which must be given to begin_lines().
  lane_mask continue_lines(const arrival& next);
  void begin_lines(line_group& group, const arrival& next, lane_mask lanes);

  // Brings what a batch will need into the cache. With a whole GPU printing, it has long been out.
  void prefetch(const record_batch& batch) const;

  // Whether it is known which of a group's closed lines were shared.
  bool is_decided(line_group& group) const;

  // These take all of the launch's groups, oldest first.

  // Closes the groups that have had no call since `position`, judges them and makes them due.
  // Lines that were cut short are no evidence of sharing.
  void end_lines(std::span<line_group* const> groups, uint64_t position, bool were_cut_short);
  // Stops waiting for the lines that have been silent since `time` while many others have ended.
  void pass_paused_lines(std::span<line_group* const> groups, duration time);
  // Closes the lines that have been silent since `time`, and are empty but for spaces or colours.
  void close_blank_lines(std::span<line_group* const> groups, duration time);
  // Makes closed lines due, by the best guess there is now.
  void force_decision(std::span<line_group* const> groups);

  void overtake(line_group& group);

  [[nodiscard]] size_t open_warps() const { return warps_.size(); }
  [[nodiscard]] uint64_t lines_ended() const { return lines_ended_; }
  [[nodiscard]] uint64_t last_position() const { return last_position_; }
  [[nodiscard]] duration last_heard() const { return last_heard_; }

 private:
  struct open_warp {
    line_group* groups;   // those with open lines, through next_in_warp
    uint64_t busy_since;  // it has had a line open from this position on
  };

  void add_piece(line_group& group, const arrival& next, lane_mask lanes) const;
  static void close(line_group& group, lane_mask lanes, bool in_step);
  void count_open_lines(line_group& group);
  void unlink_closed_groups(const warp_id& id);

  tsl::robin_map<warp_id, open_warp, warp_id::hash> warps_;
  std::list<const line_group*> maybe_shared_;  // the groups that have such lines, oldest first
  uint64_t maybe_shared_lines_ = 0;
  uint64_t lines_ended_ = 0;
  uint64_t lines_ended_before_ = 0;  // the latest batch
  uint64_t last_position_ = 0;
  duration last_heard_{};
  cut_finder cuts_;
};

}  // namespace devprint
