// Reads a batch of chunks (see wire::batch_kind).
#pragma once

#include <devprint/wire_message.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

namespace devprint::cuda {

class chunk_batch {
 public:
  // A damaged batch has no chunks.
  chunk_batch(const wire::packet_header& header, std::span<const wire::u64> words)
      : words_(words),
        rows_(header.format_words),
        lanes_(header.lanes),
        first_thread_(header.first_thread),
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

  // Calls use(thread, chunk) for each lane.
  template <class Use>
  void for_each(Use use) const {
    if (lanes_ == 0) return;
    std::array<wire::u64, wire::chunk_words>
        chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::copy_n(&words_[1], rows_, chunk.begin());
    const wire::u64* column = words_.data() + 1 + rows_;
    for (wire::u32 lanes = lanes_; lanes != 0; lanes &= lanes - 1, ++column) {
      size_t at = 0;
      for (wire::u64 rows = differing_; rows != 0; rows &= rows - 1, at += width_)
        chunk[static_cast<size_t>(std::countr_zero(rows))] = column[at];
      use(first_thread_ + static_cast<uint32_t>(std::countr_zero(lanes)),
          std::span<const wire::u64>(chunk.data(), rows_));
    }
  }

 private:
  std::span<const wire::u64> words_;
  size_t rows_;
  wire::u32 lanes_;
  uint32_t first_thread_;
  size_t width_;
  wire::u64 differing_;
};

}  // namespace devprint::cuda
