// How a chunk (see wire_message.hpp) travels through ROCm's printf: as the argument of "%.0s",
// which prints nothing if devprint is not there to read it.
//
// A tag is a marker, and then each word of a place and of the chunk as ten bytes, which hold seven
// bits each, lowest first, under a set top bit.
#pragma once

#include <devprint/wire_message.hpp>

#define DEVPRINT_TAG_FORMAT "%.0s"
#define DEVPRINT_TAG_FAMILY "\036devprint"
#define DEVPRINT_TAG_MARKER DEVPRINT_TAG_FAMILY "2"  // wire::version

namespace devprint::wire {

// Who sent a chunk.
struct place {
  u64 launch;  // differs between launches, and has no order
  u64 block;   // as in packet_header
  u64 linear_block;
  u64 extent_and_thread;  // block_extent() in the lower half, and the linear index in the upper
  u64 site;               // as in outgoing_chunk
};

constexpr u32 place_words = sizeof(place) / word_bytes;
constexpr u32 tag_word_bytes = 10;
constexpr u32 max_tag_bytes =
    sizeof DEVPRINT_TAG_MARKER + u64{place_words + chunk_words} * tag_word_bytes;

// Writes a string of at most max_tag_bytes.
DEVPRINT_INLINE void make_tag(const place& from, const u64* chunk, char* tag) {
  for (const char* marker = DEVPRINT_TAG_MARKER; *marker != 0;) *tag++ = *marker++;
  const u64 first[] = {from.launch, from.block, from.linear_block, from.extent_and_thread,
                       from.site};
  DEVPRINT_KEEP_LOOP
  for (u32 at = 0; at < place_words + label::from(*chunk).size(); ++at) {
    const u64 word = at < place_words ? first[at] : chunk[at - place_words];
    for (u32 part = 0; part < tag_word_bytes; ++part)
      *tag++ = static_cast<char>(0x80 | word >> (7 * part));
  }
  *tag = 0;
}

}  // namespace devprint::wire
