// The text of some lines that are not yet written: first what has spilled to a private file, and
// then what is in memory.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "assemble/text_store.hpp"

namespace devprint {

// What some lanes printed in one batch.
struct piece {
  uint64_t position = 0;
  uint64_t site = 0;
  lane_mask lanes = 0;
  lane_mask recorded = 0;  // the lanes that have an offset, which may be more
  const size_t* offsets = nullptr;
  std::string_view text;

  // Calls use(lane, text) for each lane that is among `wanted`.
  template <class Use>
  [[gnu::always_inline]] void for_each(lane_mask wanted, Use use) const {
    wanted &= lanes;
    if (wanted == 0) return;
    const lane_mask skipped = recorded & lanes_below(wanted);
    const size_t* offset = offsets + (skipped != 0 ? count_lanes(skipped) : 0);
    for (lane_mask rest = recorded & ~skipped; (rest & wanted) != 0; rest &= rest - 1, ++offset) {
      const uint32_t lane = lowest_lane(rest);
      if ((wanted & only_lane(lane)) != 0)
        use(lane, std::string_view(text.data() + offset[0], offset[1] - offset[0]));
    }
  }
};

// A run of pieces. One that has not spilled can be read and destroyed on any thread.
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
    void decode(piece& found);

    const held_text* text_;
    size_t next_part_ = 0;
    std::vector<extent> extents_;  // that are still to be read, the latest first
    std::vector<char> loaded_;
    std::string_view undecoded_;
    std::vector<size_t> offsets_;
  };

  explicit held_text(text_store& store) : store_(store) {}
  held_text(held_text&& other) noexcept
      : store_(other.store_),
        count_(std::exchange(other.count_, 0)),
        first_parts_(std::move(other.first_parts_)),
        later_parts_(std::move(other.later_parts_)),
        last_extent_(std::exchange(other.last_extent_, {})) {}
  held_text& operator=(held_text&&) = delete;
  ~held_text() { forget_file(); }

  // Adds the records of some of a batch's lanes.
  void append(const text_store::page_pointer& page, const record_batch& batch, lane_mask lanes);
  void clear();

  [[nodiscard]] bool has_spilled() const { return last_extent_.size != 0; }

  // Moves texts of one store to its file. Throws std::system_error, and then has lost nothing.
  static void spill(std::span<held_text* const> texts);

 private:
  struct part {
    std::shared_ptr<const text_page> page;
    const record_batch* batch = nullptr;
    lane_mask lanes = 0;
  };

  [[nodiscard]] piece piece_at(size_t index) const;
  void encode(text_buffer& to) const;
  void drop_parts();
  void forget_file();

  text_store& store_;
  size_t count_ = 0;
  std::array<part, 3> first_parts_;  // enough for most lines
  std::vector<part> later_parts_;
  extent last_extent_;
};

}  // namespace devprint
