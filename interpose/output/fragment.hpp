// The records that one thread has printed since its last newline.
#pragma once

#include <cstdint>
#include <string_view>

#include "host/text_buffer.hpp"

namespace devprint {

// Keeps each record's arrival number beside its text, so that the records of several fragments can
// be put back in arrival order. A grid can have 300,000 fragments open, so the numbers are packed.
class fragment {
 public:
  struct piece {
    uint64_t arrival;
    std::string_view text;
  };

  class reader {
   public:
    explicit reader(const fragment& from) : rest_(view(from.bytes_)), arrival_(from.first_) {}
    [[nodiscard]] bool done() const { return rest_.empty(); }
    piece next() {
      arrival_ += take_number();
      const size_t size = take_number();
      const piece result{arrival_, {rest_.data(), size}};
      rest_.remove_prefix(size);
      return result;
    }

   private:
    uint64_t take_number() {
      uint64_t value = 0;
      for (unsigned shift = 0;; shift += 7) {
        const auto byte = static_cast<uint8_t>(rest_.front());
        rest_.remove_prefix(1);
        value |= uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return value;
      }
    }

    std::string_view rest_;
    uint64_t arrival_;
  };

  explicit fragment(uint64_t arrival) : first_(arrival), last_(arrival) {}

  void add(uint64_t arrival, std::string_view text) {
    put_number(arrival - last_);
    put_number(text.size());
    append(bytes_, text);
    last_ = arrival;
  }

  [[nodiscard]] uint64_t first_arrival() const { return first_; }
  [[nodiscard]] uint64_t last_arrival() const { return last_; }
  [[nodiscard]] size_t heap_bytes() const { return bytes_.capacity() > inline_bytes ? bytes_.capacity() : 0; }

  void forget_text() {
    bytes_ = buffer();
    last_ = first_;
  }

 private:
  static constexpr size_t inline_bytes = 56;
  using buffer = fmt::basic_memory_buffer<char, inline_bytes>;

  void put_number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }

  buffer bytes_;
  uint64_t first_;
  uint64_t last_;
};

}  // namespace devprint
