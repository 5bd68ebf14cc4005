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

#include "assemble/held_log.hpp"
#include "core/record.hpp"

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
  using writer = std::function<void(stream, std::string_view)>;
  // Told of each record, in order, before the call to `write` that has its text.
  using observer = std::function<void(const block_id&, uint32_t thread, size_t size)>;
  using judge = std::function<launch_state(const block_id&)>;

  // Below the promised 3 s by more than the time between ticks.
  static constexpr duration longest_hold = std::chrono::milliseconds(2900);
  static constexpr duration show_lone_line_after = std::chrono::milliseconds(10);
  static constexpr size_t default_memory_cap = 128 << 20;

  explicit assembler(writer write, size_t memory_cap = default_memory_cap)
      : write_(std::move(write)), memory_cap_(memory_cap) {}

  void observe(observer on_record) { observe_ = std::move(on_record); }

  void show_lone_lines_after(duration delay) { lone_line_delay_ = delay; }

  void add(const record_list& records);
  // Writes records as they are.
  void pass(const record_list& records);

  // Reports time that passed while no record was waiting to be added.
  void tick(duration elapsed);

  void settle(const judge& state_of);

  [[nodiscard]] bool holds_lines() const { return held_lines_ != 0; }

 private:
  static constexpr uint64_t never = UINT64_MAX;

  struct block {
    struct open_line {
      uint64_t first = never;
      uint64_t last = 0;
    };
    struct opening {
      uint64_t first;
      uint32_t thread;
    };

    explicit block(const block_id& name) : id(name) {}

    block_id id;
    std::vector<open_line> open;    // by thread
    std::vector<opening> openings;  // oldest first; the first `closed_openings` have closed
    size_t closed_openings = 0;
    size_t runs = 0;
    size_t held_lines = 0;
    bool joins_lines = false;  // in the next compaction

    // Set for the length of one sweep.
    launch_state state = launch_state::running;
    uint64_t shared_from = never;

    uint64_t oldest_open();
    [[nodiscard]] size_t memory() const;
  };

  // Consecutive records of one block.
  struct run {
    uint64_t end;
    block* owner;
    duration held_since;
  };

  struct block_hash {
    size_t operator()(const block_id& id) const;
  };

  void begin_run(block& owner, duration held_since);
  void add_call(block& owner, uint16_t thread, std::string_view text, ending end);
  void push(block& owner, uint16_t thread, std::string_view text, uint8_t flags);
  void close(block& owner, uint32_t thread);
  void pop_front();

  uint64_t last_of(const block& owner, uint64_t first);
  bool is_ready(block& owner, uint64_t first);
  bool has_newline(uint64_t last);
  [[nodiscard]] uint64_t end_of_older(duration age) const;

  void release_ready_front();
  void show_lone_line();
  void sweep(const std::function<launch_state(block&)>& state_of, uint64_t overdue);
  void give_up(uint64_t stale, uint64_t overdue);
  void relieve_memory();
  bool choose_lines_to_join();
  void compact();

  void begin_writing(block& owner, uint64_t first);
  template <class Use>
  void for_each_in_line(uint64_t first, Use use);
  void emit_line(block& owner, uint64_t first);
  void emit(const block& owner, held_record& record);
  void mark_written(held_record& record);
  void flush();
  [[nodiscard]] size_t memory() const;

  writer write_;
  observer observe_;
  size_t memory_cap_;
  held_log log_;
  std::deque<run> runs_;
  std::unordered_map<block_id, block, block_hash> blocks_;
  size_t held_lines_ = 0;
  size_t block_bytes_ = 0;
  size_t written_bytes_ = 0;  // of the log: written out of turn, and not yet freed
  std::vector<held_record*> line_;
  text_buffer output_;
  stream output_stream_ = stream::out;
  duration now_{};
  duration lone_line_delay_ = show_lone_line_after;
};

}  // namespace devprint
