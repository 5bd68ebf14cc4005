// Something that adds records to the pipeline: a ring, or a runtime that is tapped.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace devprint {

// What a look at a source has found. Each asks for the next look sooner than the one before.
enum class activity : uint8_t {
  asleep,   // it will wake the clock when it needs another
  quiet,    // nothing has arrived, but something may
  text,     // something had
  backlog,  // more is waiting, so this time is not held against open lines
};

// The core calls these on any thread, and under none of its locks.
class source {
 public:
  source() = default;
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  // On the clock's thread. Passes on what has arrived, for a few milliseconds at most.
  virtual activity poll() = 0;

  // Passes on all that has arrived. It also runs on a thread of ours, while a signal handler waits.
  virtual void flush() = 0;

  // Returns a test of whether the kernels that have been launched so far have finished.
  virtual std::function<bool()> watch_kernels() {
    return [] { return true; };
  }
  // Rises as text arrives.
  virtual uint64_t arrivals() { return 0; }

  // At exit: passes on all the rest, and says what is lost.
  virtual void finish(bool have_kernels_finished) = 0;

  // Whether its kernels need what the program's exit handlers destroy.
  [[nodiscard]] virtual bool must_finish_before_exit_handlers() const { return false; }

 private:
  friend class exit_sequence;

  std::atomic<bool> is_armed_ = false;
  std::atomic<bool> has_outlasted_exit_ = false;
};

}  // namespace devprint
