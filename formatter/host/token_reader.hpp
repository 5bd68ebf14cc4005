// Reads the tokens of a message (see wire_message.hpp).
#pragma once

#include <devprint/wire_message.hpp>

#include <algorithm>
#include <span>
#include <string_view>

namespace devprint {

struct token_head {
  wire::token kind;
  uint16_t detail;
  uint32_t value;

  [[nodiscard]] wire::shape shape() const {
    using enum wire::token;
    switch (kind) {
      case boolean: return wire::boolean;
      case character: return wire::character;
      case signed_integer:
      case unsigned_integer: return wire::integer;
      case float32:
      case float64: return wire::floating;
      case pointer: return wire::pointer;
      case list:
      case tuple: return static_cast<wire::shape>(detail);
      default: return wire::text;
    }
  }
};

struct wide_integer {
  __uint128_t magnitude;
  bool negative;
};

// A kernel can scribble on the ring, so reading past the end is safe: it gives zeros.
class token_reader {
 public:
  // Deeper values are cut off.
  static constexpr int max_depth = 256;

  explicit token_reader(std::span<const wire::u64> words) : rest_(words) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  [[nodiscard]] token_head peek() const {
    const wire::u64 word = at_end() ? 0 : rest_.front();
    return {static_cast<wire::token>(word), static_cast<uint16_t>(word >> 16),
            static_cast<uint32_t>(word >> 32)};
  }

  token_head head() {
    const token_head found = peek();
    word();
    return found;
  }

  wire::u64 word() {
    if (at_end()) return 0;
    const wire::u64 first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  // These take what follows a head.

  std::string_view text(token_head of) {
    const std::string_view bytes(reinterpret_cast<const char*>(rest_.data()),
                                 std::min<size_t>(of.value, rest_.size_bytes()));
    rest_ = rest_.subspan((bytes.size() + wire::word_bytes - 1) / wire::word_bytes);
    return bytes;
  }

  wide_integer integer(token_head of) {
    const bool is_signed = of.kind == wire::token::signed_integer;
    const wire::u64 extended =
        is_signed ? static_cast<wire::u64>(static_cast<int32_t>(of.value)) : of.value;
    const wire::u64 low = of.detail >= 8 ? word() : extended;
    const wire::u64 sign_bits = is_signed && low >> 63 != 0 ? ~0ULL : 0;
    const __uint128_t bits = __uint128_t{of.detail == 16 ? word() : sign_bits} << 64 | low;
    const bool negative = is_signed && bits >> 127 != 0;
    return {negative ? 0 - bits : bits, negative};
  }

  // Steps over one value.
  void skip(int depth = 0) {  // NOLINT(misc-no-recursion): to max_depth
    const token_head found = head();
    if (found.kind >= wire::token::list) return skip_parts(found, depth);
    size_t words = found.kind >= wire::token::float64 ? 1 : 0;
    if (found.kind == wire::token::text) {
      words = (size_t{found.value} + wire::word_bytes - 1) / wire::word_bytes;
    } else if (found.shape() == wire::integer) {
      words = found.detail / wire::word_bytes;
    }
    rest_ = rest_.subspan(std::min(words, rest_.size()));
  }

 private:
  [[gnu::noinline]] void skip_parts(token_head of, int depth) {  // NOLINT(misc-no-recursion)
    if (depth > max_depth) rest_ = {};
    if (of.kind == wire::token::group) {
      while (peek().kind != wire::token::end) skip(depth + 1);
      word();
    } else if (of.kind <= wire::token::format) {
      for (uint32_t left = of.value; left != 0 && !at_end(); --left) skip(depth + 1);
      if (of.kind == wire::token::format) text(head());
    }
  }

  std::span<const wire::u64> rest_;
};

}  // namespace devprint
