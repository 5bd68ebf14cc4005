// The assembler's storage: held records in arrival order, added at the back and freed at the front.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>

namespace devprint {

struct held_record {
  static constexpr uint32_t still_open = UINT32_MAX;

  enum flag : uint8_t {
    ends_line = 1,
    // These describe the line, in its first record.
    leads_with_newline = 2,
    shown = 4,          // what came before this record is already written
    shown_newline = 8,  // and had a newline in it
    never_shared = 16,
  };

  const char* data;
  uint32_t size;
  uint16_t thread;
  uint8_t flags;
  bool written;
  // Distances within the log. Linking backwards lets a line grow without touching its old records,
  // which a grid with 300,000 open lines has long pushed out of the cache.
  uint32_t to_previous;  // 0 in a line's first record
  uint32_t to_last;      // in the first record

  [[nodiscard]] std::string_view text() const { return {data, size}; }
  [[nodiscard]] bool has(flag wanted) const { return (flags & wanted) != 0; }
};
static_assert(sizeof(held_record) == 24);

// A record's index is its arrival number, which never changes.
class held_log {
 public:
  [[nodiscard]] uint64_t begin() const { return begin_; }
  [[nodiscard]] uint64_t end() const { return end_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] size_t memory() const {
    return (end_ - begin_) * sizeof(held_record) + text_bytes_;
  }

  held_record& operator[](uint64_t index) {
    return (*pages_[index / page_size - first_page_])[index % page_size];
  }

  // A warp's records lie together, so the next lines will want the ones that follow this.
  void prefetch_after(uint64_t index) {
    constexpr uint64_t ahead = 12;
    __builtin_prefetch(&(*this)[std::min(index + ahead, end_ - 1)]);
    __builtin_prefetch((*this)[std::min(index + ahead / 2, end_ - 1)].data);
  }

  // The new record is unset.
  held_record& push_back() {
    if (end_ % page_size == 0) pages_.push_back(std::make_unique_for_overwrite<page>());
    return (*pages_.back())[end_++ % page_size];
  }

  void pop_front() {
    if (++begin_ % page_size != 0) return;
    pages_.erase(pages_.begin());
    ++first_page_;
  }

  // Copies the text of the records that are pushed next.
  const char* store(std::string_view text) {
    if (chunks_.empty() || text.size() > chunks_.back().capacity - chunks_.back().size) {
      const size_t capacity = std::max(text.size(), chunk_bytes);
      chunks_.push_back({std::make_unique_for_overwrite<char[]>(capacity), capacity, 0, end_});
    }
    chunk& last = chunks_.back();
    char* const copy = last.bytes.get() + last.size;
    last.size += text.copy(copy, text.size());
    text_bytes_ += text.size();
    return copy;
  }

  // Frees the text of popped records.
  void trim() {
    while (!chunks_.empty() && (chunks_.size() > 1 ? chunks_[1].first_user : end_) <= begin_) {
      text_bytes_ -= chunks_.front().size;
      chunks_.pop_front();
    }
  }

 private:
  static constexpr size_t page_size = 2048;
  static constexpr size_t chunk_bytes = 4096;
  using page = std::array<held_record, page_size>;

  struct chunk {
    std::unique_ptr<char[]> bytes;
    size_t capacity;
    size_t size;
    uint64_t first_user;
  };

  std::vector<std::unique_ptr<page>> pages_;
  std::deque<chunk> chunks_;
  uint64_t first_page_ = 0;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace devprint
