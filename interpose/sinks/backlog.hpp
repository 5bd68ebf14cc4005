// Text that waits for a reader who may be slow, such as Python while the GIL is held.
#pragma once

#include <cstdio>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "core/record.hpp"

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
  void push(stream which, std::string_view text, origin_runs origins);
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
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, fclose};
  off_t file_size_ = 0;
};

}  // namespace devprint
