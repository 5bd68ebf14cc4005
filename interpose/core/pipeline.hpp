// The core: takes records from every source, assembles lines and passes them to the sinks.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "assemble/assembler.hpp"
#include "core/polling_clock.hpp"
#include "core/source.hpp"
#include "lines/output_queue.hpp"
#include "lines/presenter.hpp"

namespace devprint {

// Thread-safe. Text that a call releases has been written when it returns, except for submit().
class pipeline {
 public:
  using source_list = std::vector<std::shared_ptr<source>>;

  // To the router, under the program's options.
  pipeline();
  explicit pipeline(sink& streams, const assembler::limits& most = {});

  // Applies to the text that follows.
  void configure(const options& chosen);

  // Sends the lines of both streams to `other`, or to their own sinks again if it is null. It is
  // never written to after its successor is set. A line that is still open is passed at a wait, or
  // after 1 s. No option but the filters applies to these lines.
  void divert_lines(sink* other);

  // An origin with nothing but a device and a number that no other source has.
  origin new_source(int32_t device = origin::unknown);
  // Has it polled and flushed. Adding one again does nothing.
  void add_source(std::shared_ptr<source> added);
  // For one that is never destroyed.
  void add_source(source& added) { add_source({std::shared_ptr<source>(), &added}); }
  void remove_source(const source& gone);
  [[nodiscard]] std::shared_ptr<const source_list> sources() const;

  // Has the sources polled soon.
  void wake() { clock_.wake(); }

  // Leaves `records` empty.
  void add(record_list& records);
  // The same in steps, for a source with threads to spare: it submits in order, and then any of
  // them calls help() until that returns false, or flush().
  void submit(record_list& records);
  // `call` is told when there is more to help with. It must not call back.
  void set_call_for_help(std::function<void()> call);
  [[nodiscard]] bool has_queued_lines() const { return !queue_.empty(); }
  bool help() { return queue_.help(); }
  void flush() { queue_.flush(); }

  // For a source that cannot tell its threads apart, and so has nothing to assemble.
  void add_text(stream which, std::string_view text);
  // For host code's calls, which no filter of blocks or threads is meant for.
  void add_host_text(stream which, std::string_view text, wire::level level);

  // As assembler's, and then as release().
  void settle(const assembler::judge& state_of);
  // For all launches of one source.
  void settle(uint16_t source, launch_state state);

  [[nodiscard]] bool holds_lines() const { return assembler_holds_ || presenter_holds_; }
  // Whether all that has been added has been written. The reads follow the way that text takes.
  [[nodiscard]] bool is_idle() const {
    return !assembler_holds_ && queue_.empty() && !presenter_holds_;
  }

  // Writes the text that is waiting for the rest of its line, or for its repeats.
  void release();
  // Likewise at exit, when it also says what --max-lines has held back.
  void finish();
  // As presenter's, unless a running kernel has a line open.
  void restart_lines();
  [[nodiscard]] bool can_restart_lines() const { return can_restart_lines_ && !assembler_holds_; }

 private:
  template <class Work>
  void with_assembler(Work work);
  template <class Work>
  void with_presenter(Work work);
  void enqueue(record_list& records, late_records rest);
  polling_clock::outcome keep_time(assembler::duration elapsed);

  std::mutex assembling_;  // taken before the queue's lock, and `presenting_`
  grouping_mode grouping_ = grouping_mode::thread;
  std::shared_ptr<const options> options_;
  std::function<void()> call_for_help_;
  assembler assembler_;
  output_queue queue_;

  std::mutex presenting_;  // held while a sink writes
  presenter presenter_;

  mutable std::mutex listing_;
  std::shared_ptr<const source_list> sources_ = std::make_shared<source_list>();  // only replaced
  uint16_t last_source_ = 0;

  std::atomic<bool> assembler_holds_ = false;
  std::atomic<bool> presenter_holds_ = false;
  std::atomic<bool> takes_encoded_lines_ = false;
  std::atomic<bool> can_restart_lines_ = false;
  std::atomic<bool> limits_lines_ = false;
  assembler::duration since_beat_{};  // the clock's alone
  polling_clock clock_;               // last, so that its thread ends first
};

}  // namespace devprint
