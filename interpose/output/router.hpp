// Sends each stream's text straight to its file, or to a backlog that Python reads.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "output/backlog.hpp"

namespace devprint {

// Thread-safe, for one reader at a time. It never calls the reader, so a drain thread can use it.
class router {
 public:
  void write(stream which, std::string_view text, origin_runs origins);

  // Text that is already waiting stays ahead of what follows.
  void divert(stream which, bool to_backlog);

  // The reader calls this until there is nothing. A segment counts as waiting until the next call,
  // by which time the reader has written it.
  std::optional<backlog::segment> take();
  [[nodiscard]] bool has_waiting_text() const { return waiting_; }

  // Blocks until text is waiting. Returns false once closed.
  bool wait();

  // The reader is gone for good: what is waiting and what follows go to the files.
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  backlog backlog_;
  std::array<std::atomic<bool>, 2> diverted_{};
  std::atomic<bool> waiting_ = false;
  bool closed_ = false;
};

}  // namespace devprint
