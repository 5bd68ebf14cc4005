// The core: takes records from every source, assembles lines and passes them to the sinks.
#pragma once

#include <atomic>
#include <mutex>

#include "assemble/assembler.hpp"
#include "core/metronome.hpp"
#include "core/record.hpp"
#include "lines/presenter.hpp"
#include "options/options.hpp"

namespace devprint {

// Thread-safe. Text that a call releases has been written when it returns.
class pipeline {
 public:
  using sink = devprint::sink;

  // To the router, under the program's options.
  pipeline();
  pipeline(sink write, grouping_mode grouping);

  // Applies to the text that follows.
  void configure(const options& chosen);

  // A number for block_id::source that no other source has.
  uint64_t new_source(int32_t device = origin_run::unknown);

  // Whether the sink is told who printed what.
  void track_origins(bool wanted);
  // Whether the sink or an option needs to know that.
  bool needs_origins();

  // Sends the lines of both streams to `receive` in place of the sink, or to the sink again if it
  // is null. It is called under the pipeline's lock, on any thread, and never after its successor
  // is set. A line that is still open is passed at a wait, or after 1 s. No option
  // but the filters applies to these lines.
  void divert_lines(line_function receive);

  void add(const record_list& records);

  // For a source that cannot tell its threads apart, and so has nothing to assemble.
  void add_text(stream which, std::string_view text);
  // For host code's calls, which no filter of blocks or threads is meant for.
  void add_host_text(stream which, std::string_view text, wire::level level);

  // As assembler's.
  void tick(assembler::duration elapsed);
  void settle(const assembler::judge& state_of);
  [[nodiscard]] bool holds_lines() const { return holds_lines_; }

  // Writes the text that is waiting for the rest of its line, or for its repeats. So does settle().
  void release();
  // Likewise at exit, when it also says what --max-lines has held back.
  void finish();
  // As presenter's, unless a running kernel has a line open.
  void restart_lines();
  [[nodiscard]] bool can_restart_lines() const { return can_restart_lines_; }

 private:
  template <class Work>
  void with_stages(Work work);
  void note_origin(const block_id& block, uint32_t thread, size_t size);

  grouping_mode grouping_;
  std::mutex mutex_;
  assembler assembler_;
  presenter presenter_;
  std::chrono::steady_clock::time_point last_tick_;
  std::atomic<bool> holds_lines_ = false;
  std::atomic<bool> presenter_holds_ = false;
  std::atomic<bool> can_restart_lines_ = false;
  std::atomic<bool> limits_lines_ = false;
  std::atomic<uint32_t> sources_ = 0;
  std::atomic<bool> wants_origins_ = false;
  bool tracks_origins_ = false;
  std::vector<origin_run> origins_;  // of the text about to be written
  metronome metronome_;              // last, so that its thread ends first
};

}  // namespace devprint
