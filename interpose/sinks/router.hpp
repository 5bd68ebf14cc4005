// The sink for stdout and stderr. It sends each stream's text straight to its file, or to a backlog
// that Python reads.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "sinks/backlog.hpp"

namespace devprint {

// Thread-safe, for one reader at a time. It never calls the reader, so a drain thread can use it.
class router final : public sink {
 public:
  void write(const line_list& lines) override;
  [[nodiscard]] bool needs_origins() const override { return is_captured_; }

  // Whether Python captures stdout's text.
  void set_captured(bool captured) { is_captured_.store(captured, std::memory_order_relaxed); }

  // Text that is already waiting stays ahead of what follows.
  void divert(stream which, bool to_backlog);

  // A segment counts as waiting until the reader confirms that it has written it.
  std::optional<backlog::segment> take();
  void confirm();

  // In bytes of text, since the start.
  struct totals {
    uint64_t queued = 0;
    uint64_t taken = 0;
    uint64_t confirmed = 0;
  };
  totals progress();
  [[nodiscard]] bool has_waiting_text() const { return waiting_; }

  // Blocks until text is waiting. Returns false once closed.
  bool wait();

  // The reader may never come back: what it has not taken goes to the files.
  void write_waiting_text();

  // The reader is gone for good: what is waiting and what follows go to the files.
  void close();

 private:
  void write_backlog();

  std::mutex mutex_;
  std::condition_variable changed_;
  backlog backlog_;
  totals totals_;
  std::array<std::atomic<bool>, 2> diverted_{};
  std::atomic<bool> waiting_ = false;
  std::atomic<bool> is_captured_ = false;
  bool closed_ = false;
};

}  // namespace devprint
