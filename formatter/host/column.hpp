// Reads one lane's words from a batch (see wire.hpp).
#pragma once

#include <devprint/wire.hpp>

#include <bit>
#include <cstring>
#include <span>

#include "host/text_buffer.hpp"

namespace devprint {

// A kernel can scribble on the ring, so reading past the end is safe: it gives zeros.
class column {
 public:
  column(std::span<const wire::u64> words, size_t stride) : words_(words), stride_(stride) {}

  [[nodiscard]] wire::u64 peek() const { return at_ < words_.size() ? words_[at_] : 0; }

  wire::u64 take() {
    const wire::u64 word = peek();
    at_ += stride_;
    return word;
  }

  // Appends the bytes of a string of `Char`, without its terminator.
  template <class Char = char>
  void take_string(text_buffer& out) {
    constexpr size_t unit_bits = 8 * sizeof(Char);
    for (bool more = true; more;) {
      const wire::u64 word = take();
      more = word >> (64 - unit_bits) != 0;
      const size_t units = (std::bit_width(word) + unit_bits - 1) / unit_bits;
      std::memcpy(extend(out, sizeof word), &word, sizeof word);
      out.resize(out.size() - sizeof word + units * sizeof(Char));
    }
  }

 private:
  std::span<const wire::u64> words_;
  size_t stride_;
  size_t at_ = 0;
};

}  // namespace devprint
