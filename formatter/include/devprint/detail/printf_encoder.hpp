// Turns one thread's vprintf call into the words of its column.
#pragma once

#include <devprint/detail/printf_grammar.hpp>

namespace devprint::detail {

// Yields a word for each number, and for each string its bytes, a terminator and zeros up to the
// next word. Yielding one word at a time needs no buffer, so the writer's stack frame stays small.
template <class Read = read_in_place>
class printf_encoder {
 public:
  // `arguments` is CUDA's vprintf buffer: each value is aligned to its own size.
  DEVPRINT_INLINE printf_encoder(const char* format, const void* arguments, Read read = {})
      : format_(format), arguments_(static_cast<const wire::u32*>(arguments)), read_(read) {}

  // Makes the format itself the first thing yielded.
  DEVPRINT_INLINE void start_with_format() { text_ = format_; }

  // Returns false, and leaves `word` alone, once the call is exhausted.
  DEVPRINT_INLINE bool next(wire::u64& word) {
    if (text_ == nullptr) {
      if ((state_ & kind_mask) == 0 && !find_conversion()) return false;
      state_ += one_argument;
      if ((state_ & (star_width | star_precision)) != 0) {
        word = take_star();
        return true;
      }
      const auto kind = static_cast<argument_kind>(state_ & kind_mask);
      state_ &= ~kind_mask;
      word = kind == argument_kind::bits32 ? read_(arguments_ + taken_++) : take64();
      if (kind < argument_kind::string) return true;
      if (word == 0) {
        word = wire::null_string;
        return true;
      }
      text_ = reinterpret_cast<const char*>(word);  // NOLINT(performance-no-int-to-ptr)
    }
    word = take_text();
    return true;
  }

  // After the last word: the format's terminator, and how many arguments it took.
  [[nodiscard]] DEVPRINT_INLINE const char* format_end() const { return format_; }
  [[nodiscard]] DEVPRINT_INLINE int argument_count() const {
    return static_cast<int>(state_ / one_argument);
  }

 private:
  // Registers are scarce, so the conversion in hand and the argument count share one.
  static constexpr wire::u32 kind_mask = 7;
  static constexpr wire::u32 star_width = 8;
  static constexpr wire::u32 star_precision = 16;
  static constexpr wire::u32 wide_text = 32;
  static constexpr wire::u32 one_argument = 64;

  DEVPRINT_INLINE bool find_conversion() {
    for (;;) {
      char c = read_(format_);
      DEVPRINT_KEEP_LOOP
      while (c != 0 && c != '%') c = read_(++format_);
      if (c == 0) return false;
      const conversion found = parse_conversion(format_ + 1, read_);
      format_ = found.end;
      if (found.argument == argument_kind::none) continue;
      state_ = (state_ & ~wide_text) | static_cast<wire::u32>(found.argument) |
               (found.width == conversion::from_argument ? star_width : 0) |
               (found.precision == conversion::from_argument ? star_precision : 0) |
               (found.argument == argument_kind::wide_string ? wide_text : 0);
      text_limit_ = found.precision;
      return true;
    }
  }

  DEVPRINT_INLINE wire::u32 take_star() {
    const wire::u32 value = read_(arguments_ + taken_++);
    if ((state_ & star_width) != 0) {
      state_ &= ~star_width;
    } else {
      state_ &= ~star_precision;
      text_limit_ = static_cast<int>(value);
    }
    return value;
  }

  DEVPRINT_INLINE wire::u64 take64() {
    taken_ += (taken_ & 1) + 2;
    return read_(arguments_ + taken_ - 2) | wire::u64{read_(arguments_ + taken_ - 1)} << 32;
  }

  // Reads nothing past the terminator or the precision: the array may end there.
  DEVPRINT_INLINE wire::u64 take_text() {
    const wire::u32 unit = (state_ & wide_text) != 0 ? 4 : 1;
    wire::u64 word = 0;
    for (wire::u32 at = 0; at < wire::word_bytes; at += unit) {
      wire::u64 character = 0;
      if (text_limit_ != 0) {
        character = unit == 1 ? static_cast<wire::u8>(read_(text_ + at))
                              : read_(reinterpret_cast<const wire::u32*>(text_ + at));
      }
      if (character == 0) {
        text_ = nullptr;
        return word;
      }
      if (text_limit_ > 0) --text_limit_;
      word |= character << (8 * at);
    }
    text_ += wire::word_bytes;
    return word;
  }

  const char* format_;
  const wire::u32* arguments_;
  const char* text_ = nullptr;           // the string being copied
  int text_limit_ = conversion::absent;  // its characters left; negative for no limit
  wire::u32 taken_ = 0;                  // 32-bit units of `arguments_`
  wire::u32 state_ = 0;
  Read read_;
};

}  // namespace devprint::detail
