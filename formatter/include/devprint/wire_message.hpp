// The wire format of the device headers: what print, cout, logs and channels send.
//
// A call makes one message, a run of words. It travels in chunks, each led by a label, so that the
// sender needs only a small buffer. A message of text is a run of tokens, each a head and perhaps
// some more words. A channel's message is its name and then the value's bytes.
#pragma once

#include <devprint/wire.hpp>

namespace devprint::wire {

constexpr u32 chunk_words = 64;  // with the label
constexpr u32 channel_name_words = 4;

// A chunk's first word.
struct label {
  enum : u32 {
    size_mask = 0x7F,  // in words, with the label

    has_more = 1 << 7,   // the message goes on in a later chunk
    continues = 1 << 8,  // it began in an earlier one
    // The rest counts in a message's last chunk. With no is_ flag, it is a print.
    is_stream = 1 << 9,
    is_log = 1 << 10,  // its tokens are a line number, a format and a file's name
    is_value = 1 << 11,
    to_stderr = 1 << 12,
    adds_newline = 1 << 13,
    closes = 1 << 14,        // a stream's line ends here
    has_settings = 1 << 15,  // its tokens are followed by an end, and their settings_change

    is_printf = 1 << 16,  // it has no tokens, but the words of a column with its own format

    level_shift = 17,
    id_shift = 20,  // tells apart the messages that one thread has open
  };

  u32 bits;
  u32 value_bytes;  // of a channel's value

  [[nodiscard]] DEVPRINT_INLINE static constexpr label from(u64 word) {
    return {static_cast<u32>(word), static_cast<u32>(word >> 32)};
  }
  [[nodiscard]] DEVPRINT_INLINE constexpr u64 word() const { return bits | u64{value_bytes} << 32; }
  [[nodiscard]] DEVPRINT_INLINE constexpr bool has(u32 any) const { return (bits & any) != 0; }
  [[nodiscard]] DEVPRINT_INLINE constexpr u32 size() const { return bits & size_mask; }
  [[nodiscard]] DEVPRINT_INLINE constexpr u32 id() const { return bits >> id_shift; }
  [[nodiscard]] DEVPRINT_INLINE constexpr level log_level() const {
    return has(is_log) ? static_cast<level>((bits >> level_shift) & 7) : level::none;
  }
};

// A chunk in its sender's memory.
struct outgoing_chunk {
  u64 differing_rows;  // for the ring's writer
  u64 site;            // the address of the call's format, or 0 if it has none
  u64 words[chunk_words];
};

// A head has this in bits 0-15, a detail in 16-31 and a value in 32-63.
enum class token : u8 {
  end,  // of a group; also what reading past the end gives
  boolean,
  character,
  float32,
  // The detail is the integer's size in bytes. One of 8 or 16 bytes follows in words.
  signed_integer,
  unsigned_integer,
  float64,  // follows in a word
  pointer,  // likewise
  text,     // `value` bytes follow, padded to a word
  list,     // `value` tokens follow; the detail is its shape
  tuple,    // likewise
  format,   // `value` arguments follow, and then a text
  group,    // what an operator<< inserted follows, up to an end
  setting,  // the detail is a stream_setting
};

// Each is the lowest bit of its field, in a word of all the settings.
enum class stream_setting : u8 {
  width = 0,
  precision = 28,
  fill = 44,
  base = 52,         // 0 for decimal, 1 for hex, 2 for octal
  float_style = 54,  // 0 for general, 1 for fixed, 2 for scientific
  left = 56,
  boolalpha = 57,
  showpos = 58,
  showbase = 59,
  uppercase = 60,
};

DEVPRINT_INLINE constexpr u64 mask_of(stream_setting which) {
  u32 bits = which < stream_setting::left ? 2 : 1;
  if (which == stream_setting::width) bits = 28;
  if (which == stream_setting::precision) bits = 16;
  if (which == stream_setting::fill) bits = 8;
  return ((1ULL << bits) - 1) << static_cast<u32>(which);
}

// The fields of `mask` become those of `bits`.
struct settings_change {
  u64 mask;
  u64 bits;

  // What a setting's token does.
  [[nodiscard]] DEVPRINT_INLINE static constexpr settings_change from(u64 head) {
    const u32 lowest = static_cast<u32>(head >> 16) % 64;
    return {mask_of(static_cast<stream_setting>(lowest)), (head >> 32) << lowest};
  }
};

DEVPRINT_INLINE constexpr u64 head(token kind, u32 value = 0, u32 detail = 0) {
  return static_cast<u64>(kind) | u64{detail} << 16 | u64{value} << 32;
}

// What a format needs to know of an argument: a category, plus `nested` for each list or tuple
// around it.
using shape = u8;
enum category : shape {
  boolean,
  character,
  integer,
  floating,
  pointer,
  text,
};
constexpr shape nested = 8;

}  // namespace devprint::wire
