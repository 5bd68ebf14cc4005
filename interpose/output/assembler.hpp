// Joins the records of each device thread into whole lines, unless threads share a line on purpose.
//
// A line takes the place of its first record. It is written once it is closed, and so are the lines
// that its block had open meanwhile. A line that its thread never closes shows that the line was
// shared, and then the records of that block that overlap it keep their arrival order.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <unordered_map>
#include <vector>

#include "output/fragment.hpp"
#include "output/record.hpp"

namespace devprint {

// What a wait has shown about the launch that a block belongs to.
enum class launch_state : uint8_t {
  running,   // its text keeps waiting
  unknown,   // its whole lines are written now
  finished,  // all of its text is written now
  faulted,   // likewise, and its open lines were cut short, not shared
};

// Not thread-safe. Text is passed to `write` before the call that releases it returns.
class assembler {
 public:
  using duration = std::chrono::microseconds;
  using writer = std::function<void(std::string_view)>;
  using judge = std::function<launch_state(const block_id&)>;

  // Below the promised 3 s by more than the time between ticks.
  static constexpr duration longest_hold = std::chrono::milliseconds(2900);
  static constexpr duration show_lone_line_after = std::chrono::milliseconds(10);
  static constexpr size_t default_memory_cap = 128 << 20;

  explicit assembler(writer write, size_t memory_cap = default_memory_cap)
      : write_(std::move(write)), memory_cap_(memory_cap) {}

  void add(const record_list& records);

  // Reports time that passed while no record was waiting to be added.
  void tick(duration elapsed);

  void settle(const judge& state_of);

  [[nodiscard]] bool holds_lines() const { return !lines_.empty(); }

 private:
  static constexpr uint64_t never = UINT64_MAX;

  struct line;

  struct block {
    struct opening {
      uint64_t arrival;
      uint32_t thread;
    };

    block_id id;
    std::vector<line*> open;        // by thread
    std::vector<opening> openings;  // oldest first; those before `closed_openings` have closed
    size_t closed_openings = 0;
    size_t held_lines = 0;

    // Set for the length of one sweep.
    launch_state state = launch_state::running;
    uint64_t shared_from = never;

    uint64_t oldest_open_arrival();
  };

  struct line {
    line(block* of, uint64_t arrival, duration now, uint32_t by) : text(arrival), owner(of), held_since(now), thread(by) {}

    fragment text;
    block* owner;
    duration held_since;
    uint32_t thread;
    bool open = true;
    bool leads_with_newline = false;
    bool shown = false;          // its beginning is already written
    bool shown_newline = false;  // and had a newline in it
    bool released = false;       // by the sweep under way
  };

  struct block_hash {
    size_t operator()(const block_id& id) const;
  };

  void add_record(block& owner, uint32_t thread, std::string_view text);
  static void close(line& held);
  static bool is_ready(line& held);
  static bool has_newline(const line& held);
  void release_ready_front();
  void sweep(const std::function<launch_state(block&)>& state_of, uint64_t overdue);
  void give_up_before(uint64_t arrival);
  void relieve_memory();
  void emit_whole(const line& held);
  void emit(std::string_view text);
  void drop(line& held);
  void flush();
  [[nodiscard]] size_t memory() const;

  writer write_;
  size_t memory_cap_;
  std::deque<line> lines_;  // in order of their first records
  std::unordered_map<block_id, block, block_hash> blocks_;
  text_buffer output_;
  uint64_t arrivals_ = 0;
  size_t heap_bytes_ = 0;
  duration now_{};
};

}  // namespace devprint
