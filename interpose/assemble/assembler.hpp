// Joins the records of each device thread into whole lines, unless threads share a line on purpose.
// docs/lines.md has the rules. This class decides when text is written; held_launch decides how.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "assemble/group_writer.hpp"
#include "assemble/held_launch.hpp"

namespace devprint {

// What a wait has shown about a launch.
enum class launch_state : uint8_t {
  unfinished,  // as far as is known: its lines that are whole beyond doubt are written now
  finished,    // all of its text is written now
  faulted,     // likewise, and its open lines were cut short, not shared
};

// Not thread-safe. Text is passed to `receive` before the call that releases it returns.
class assembler {
 public:
  using duration = line_group::duration;
  using judge = std::function<launch_state(uint16_t source, uint64_t launch)>;

  struct limits {
    size_t text_memory = 48 << 20;
    // More than the threads of any GPU, each of which can have a group of its own.
    size_t groups = 300'000;
    // No GPU runs half as many at once, so most of a launch's that have a line open have ended.
    size_t open_warps = 20'000;
  };

  static constexpr duration show_lone_line_after = std::chrono::milliseconds(10);
  static constexpr duration overtake_after = std::chrono::milliseconds(20);
  static constexpr duration longest_silence = std::chrono::seconds(3);
  static constexpr duration longest_wait_for_shown_line = std::chrono::seconds(10);

  assembler(const group_writer::receiver& receive, const limits& most)
      : receive_(receive), most_(most), writer_(receive) {}

  void show_lone_lines_after(duration delay) { lone_line_delay_ = delay; }

  // Leaves `records` empty.
  void add(record_list& records);

  // Reports time that passed while no record was waiting to be added.
  void tick(duration elapsed);

  void settle(const judge& state_of);

  [[nodiscard]] bool holds_lines() const { return !groups_.empty(); }

 private:
  enum class reason : uint8_t { launch_ended, time, wait, memory };

  // Text for another stream, or with a level, is never part of the same line.
  using launch_key = std::tuple<uint16_t, uint64_t, stream, wire::level>;
  struct launch_entry : held_launch {
    launch_key key;
    size_t group_count = 0;
    // During a sweep:
    std::vector<line_group*> groups;
    bool is_blocked = false;
    launch_state state = launch_state::unfinished;
  };

  static launch_entry& launch_of(const line_group& group);
  launch_entry& find_launch(const origin& from);
  void add_batch(const text_store::page_pointer& page, const record_batch& batch);
  void end_launch(uint16_t source, uint64_t launch);
  void write(const std::shared_ptr<line_group>& group, lane_mask lanes);
  void write_front();
  bool show_lone_line();
  void overtake_shown_line();
  void end_silent_warps(launch_entry& crowded);
  void end_silent_launches();
  [[nodiscard]] bool may_follow_silent_launch(const line_group& group) const;
  [[nodiscard]] bool needs_relief() const;
  void relieve_memory();
  void spill();

  template <class Prepare>
  void sweep(reason why, Prepare prepare);
  void write_what_may_overtake(reason why);
  bool may_overtake(line_group& group, reason why);

  group_writer::receiver receive_;
  limits most_;
  text_store store_;
  group_writer writer_;
  std::map<launch_key, launch_entry> launches_;
  launch_entry* latest_launch_ = nullptr;
  std::deque<std::shared_ptr<line_group>> groups_;  // in the order they began
  line_group* shown_ = nullptr;  // an open line whose beginning is the last text that was written
  // So far in a sweep, of launches that have fallen silent:
  uint64_t silent_open_lines_ = 0;
  const launch_entry* silent_with_doubt_ = nullptr;
  uint64_t settled_at_ = 0;  // the position at the last wait
  size_t group_limit_ = most_.groups;
  size_t taken_at_relief_ = 0;
  uint64_t position_ = 0;
  duration now_{};
  duration next_sweep_{};
  duration lone_line_delay_ = show_lone_line_after;
};

}  // namespace devprint
