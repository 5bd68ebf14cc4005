// Text that waits for a reader who may be slow, such as Python while the GIL is held.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "sinks/sink.hpp"
#include "support/private_file.hpp"

namespace devprint {

// A queue that never blocks and stays small in memory: the rest goes to a private temporary file.
// Not thread-safe.
class backlog {
 public:
  struct segment {
    stream which = stream::out;
    std::string text;
    std::string origins;  // the bytes of its origin_runs
  };

  explicit backlog(size_t memory_cap = 32 << 20) : memory_cap_(memory_cap) {}

  // Throws if the file cannot be written, and then has not taken the text.
  void push(stream which, std::string_view text, std::span<const origin_run> origins);
  std::optional<segment> pop();
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  struct entry {
    segment held;
    // Where the text and then the origins lie, once spilled.
    std::optional<off_t> offset;
    size_t text_size = 0;
    size_t origins_size = 0;
  };

  void spill(entry& full);

  size_t memory_cap_;
  size_t memory_ = 0;
  std::deque<entry> entries_;
  private_file file_;
};

}  // namespace devprint
