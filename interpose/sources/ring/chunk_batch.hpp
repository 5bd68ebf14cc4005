// Reads a batch of chunks (see wire::batch_kind).
#pragma once

#include <devprint/wire_message.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "sources/messages/thread_memory.hpp"

namespace devprint {

class chunk_batch {
 public:
  // A damaged batch has no chunks.
  chunk_batch(const wire::packet_header& header, std::span<const wire::u64> words)
      : words_(words),
        rows_(header.format_words),
        lanes_(header.lanes),
        width_(static_cast<size_t>(std::popcount(header.lanes))),
        differing_(words.front()) {
    if (rows_ == 0 || rows_ > wire::chunk_words ||
        std::cmp_greater(std::bit_width(differing_), rows_) ||
        words.size() != 1 + rows_ + width_ * static_cast<size_t>(std::popcount(differing_))) {
      lanes_ = 0;
    }
  }

  // The bits that any of the labels has.
  [[nodiscard]] wire::u32 label_bits() const {
    if (lanes_ == 0) return 0;
    wire::u64 bits = 0;
    for (const wire::u64 label :
         (differing_ & 1) != 0 ? words_.subspan(1 + rows_, width_) : words_.subspan(1, 1))
      bits |= label;
    return wire::label::from(bits).bits;
  }

  // Calls use(lane, chunk) for each lane.
  template <class Use>
  void for_each(Use use) const {
    if (lanes_ == 0) return;
    std::array<wire::u64, wire::chunk_words>
        chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::copy_n(&words_[1], rows_, chunk.begin());
    const wire::u64* column = words_.data() + 1 + rows_;
    for (lane_mask lanes = lanes_; lanes != 0; lanes &= lanes - 1, ++column) {
      size_t at = 0;
      for (wire::u64 rows = differing_; rows != 0; rows &= rows - 1, at += width_)
        chunk[static_cast<size_t>(std::countr_zero(rows))] = column[at];
      use(lowest_lane(lanes), std::span<const wire::u64>(chunk.data(), rows_));
    }
  }

  // Calls use(lanes, stream_use) for each run of lanes whose whole messages are alike in that.
  template <class Use>
  void for_each_stream_use(Use use) const {
    if (lanes_ == 0) return;
    // Where each row that differs begins. They are fetched now, as the lanes cross them all.
    std::array<const wire::u64*, wire::chunk_words> rows{};
    const wire::u64* next_row = words_.data() + 1 + rows_;
    for_each_lane(differing_,
                  [&](uint32_t row) { rows[row] = std::exchange(next_row, next_row + width_); });
    constexpr size_t cache_line_words = 8;
    for (size_t at = 0; at < words_.size(); at += cache_line_words) __builtin_prefetch(&words_[at]);

    lane_mask alike = 0;
    stream_use theirs;
    size_t column = 0;
    for (lane_mask lanes = lanes_; lanes != 0; lanes &= lanes - 1, ++column) {
      bool can_differ = false;
      const auto word = [&](size_t row) {
        if (rows[row] == nullptr) return words_[1 + row];
        can_differ = true;
        return rows[row][column];
      };
      const auto label = wire::label::from(word(0));
      const stream_use own = stream_use::of(label, std::clamp<size_t>(label.size(), 1, rows_) - 1,
                                            [&](size_t index) { return word(index + 1); });
      if (!can_differ) return use(lanes_, own);
      if (alike != 0 && own != theirs) use(std::exchange(alike, 0), theirs);
      alike |= only_lane(lowest_lane(lanes));
      theirs = own;
    }
    if (alike != 0) use(alike, theirs);
  }

 private:
  std::span<const wire::u64> words_;
  size_t rows_;
  lane_mask lanes_;
  size_t width_;
  wire::u64 differing_;
};

}  // namespace devprint
