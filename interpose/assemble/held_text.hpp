// The text of lines that are not yet written: in memory up to a cap, and in a private file beyond.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "core/record.hpp"
#include "support/private_file.hpp"

namespace devprint {

// What some lanes printed in one batch.
struct piece {
  uint64_t position = 0;  // counts the batches that have arrived
  uint64_t site = 0;
  lane_mask lanes = 0;
  bool has_long_records = false;  // their sizes then take a word each, and otherwise a byte
  const char* sizes = nullptr;
  std::string_view text;

  // Calls use(lane, text) for each lane.
  template <class Use>
  [[gnu::always_inline]] void for_each(Use use) const {
    const char* next_size = sizes;
    const char* next_text = text.data();
    for_each_lane(lanes, [&](uint32_t lane) {
      size_t size = static_cast<unsigned char>(*next_size);
      if (has_long_records) std::memcpy(&size, next_size, sizeof size);
      next_size += has_long_records ? sizeof size : 1;
      use(lane, std::string_view(next_text, size));
      next_text += size;
    });
  }
};

// What all held_texts share. It must outlive them.
class text_store {
 public:
  explicit text_store(size_t memory_cap) : memory_cap_(memory_cap) {}

  // Texts stop growing at the cap, but new ones can still take it this far.
  [[nodiscard]] bool is_overfull() const { return memory_ > memory_cap_ + memory_cap_ / 2; }
  [[nodiscard]] bool is_half_full() const { return memory_ > memory_cap_ / 2; }

 private:
  friend class held_text;

  size_t memory_cap_;
  size_t memory_ = 0;
  size_t texts_ = 0;
  size_t spilled_texts_ = 0;
  private_file file_;
};

// A run of pieces. Not thread-safe.
class held_text {
  // A stretch of the file. It begins with the extent before it, so memory holds only the last.
  struct extent {
    off_t offset = 0;
    size_t size = 0;
  };

 public:
  class reader {
   public:
    explicit reader(const held_text& text);

    // The result is valid until the next call. Returns false at the end.
    bool next(piece& found);

   private:
    const held_text* text_;
    std::vector<extent> extents_;  // that are still to be read, the latest first
    std::vector<char> loaded_;
    std::string_view rest_;
    bool has_reached_memory_ = false;
  };

  explicit held_text(text_store& store) : store_(store) { ++store_.texts_; }
  held_text(const held_text&) = delete;
  held_text& operator=(const held_text&) = delete;
  ~held_text();

  // Adds the records of some of a batch's lanes.
  void append(uint64_t position, const record_list& records, const record_batch& batch,
              lane_mask lanes);
  // Leaves one piece, with no text.
  void reset(uint64_t position, lane_mask lanes);

  // Frees its memory. Returns false, after a notice, if the file cannot take the text.
  bool spill();

 private:
  char* add_piece(const piece& shape, size_t text_size);
  bool write_to_file();
  void set_capacity(size_t capacity);
  void forget_file();

  text_store& store_;
  std::unique_ptr<char[]> bytes_;  // room for an extent, and then the pieces
  size_t size_ = sizeof(extent);
  size_t capacity_ = 0;
  extent last_extent_;
};

}  // namespace devprint
