// The device wire format: what a kernel writes into the ring and the host reads back.
//
// Invariant: a position counts bytes since the ring was made and never wraps. Writers own disjoint
// ranges of positions, handed out in order by one atomic counter. A writer touches its range only
// below `ring::limit`, and the host reads a packet only once its stamp matches its position. The
// host raises the limit as it finishes with packets, so nothing unread is ever overwritten.
//
// docs/architecture.md describes the protocol. Device headers include no standard header, because
// NVRTC has none.
#pragma once

#include <devprint/detail/config.h>

#if __cplusplus < 201703L
#error "devprint's headers need C++17 or later: add -std=c++17"
#endif

namespace devprint::wire {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 version = 2;

constexpr u32 word_bytes = 8;
constexpr u32 ring_bytes = 16U << 20;
constexpr u32 ring_words = ring_bytes / word_bytes;
constexpr u32 packet_alignment = 64;
constexpr u32 max_packet_bytes = 64U << 10;
constexpr u32 page_bytes = 16U << 10;
constexpr u32 ring_pages = ring_bytes / page_bytes;

// Set in a limit once the host has stopped reading for good: writers then drop and count.
constexpr u64 closed = 1ULL << 63;

// Stands for a null %s argument. No string encodes to it, as only zeros follow a terminator.
constexpr u64 null_string = 0x100;

// How much a log line matters. Other text has none.
enum class level : u8 { trace, debug, info, warn, error, none };

// A batch is one call made together by some lanes of a warp.
enum class batch_kind : u8 {
  // The format, if all lanes share one, and then rows of one word per lane. A lane's column holds
  // its format, if there is no shared one, and its arguments. A batch too long for one packet fills
  // consecutive packets.
  printf_call,
  // A chunk (see wire_message.hpp) from each lane: a mask of the rows in which the chunks differ, a
  // word for every row, and then each row of the mask with one word per lane.
  chunks,
};

struct packet_header {
  u64 stamp;  // position ^ device_state::key, written last
  // The grid's id. It rises with each launch in a context, but a graph's kernel keeps its id from
  // one replay to the next.
  u64 launch;
  u64 block;         // blockIdx: x in bits 0-31, y in 32-47, z in 48-63
  u64 lanes;         // the mask of the lanes that have a column; a wave may have 64
  u64 site;          // the address of the format, if all lanes have the same one, or else 0
  u32 batch_words;   // in all packets of the batch
  u32 format_words;  // printf: 0 if each column has its own format. Chunks: the rows
  u32 first_word;    // how many words of the batch came in earlier packets
  u16 first_thread;  // lane 0's linear index in its block
  u8 version;
  batch_kind kind;
  u32 extent;  // block_extent() of the block
  u32 shape;   // launch_shape() of the grid
};
static_assert(sizeof(packet_header) == packet_alignment);

// Set in the id of a grid that a kernel has launched.
constexpr u64 child_grid = 1ULL << 63;

constexpr u32 header_words = sizeof(packet_header) / word_bytes;
constexpr u32 max_payload_words = max_packet_bytes / word_bytes - header_words;

// In pinned host memory. Each side's word has a cache line to itself.
struct ring {
  u64 words[ring_words];
  // page_mark() of the last packet begun in each page. With these the host finds the packets that
  // lie beyond an uncommitted one without reading device memory.
  u32 marks[ring_pages];
  alignas(64) u64 limit;    // host to device
  alignas(64) u64 dropped;  // device to host: calls lost since the ring was closed
  // Set after each stamp and cleared by the host, which can so tell in one read that a kernel that
  // has finished printed nothing.
  alignas(64) u64 news;
};
static_assert(sizeof(ring) == ring_bytes + 4 * ring_pages + 192);

// Chooses blocks or threads: by a box of coordinates, or by a range of linear indices in first[0]
// and last[0].
struct index_filter {
  static constexpr u32 any = 0xFFFFFFFF;

  u32 first[3] = {0, 0, 0};
  u32 last[3] = {any, any, any};
  u32 is_linear = 0;

  [[nodiscard]] DEVPRINT_INLINE constexpr bool accepts(u32 x, u32 y, u32 z, u64 linear) const {
    if (is_linear != 0) return linear >= first[0] && linear <= last[0];
    return x >= first[0] && x <= last[0] && y >= first[1] && y <= last[1] && z >= first[2] &&
           z <= last[2];
  }
  [[nodiscard]] DEVPRINT_INLINE constexpr bool accepts_all() const {
    return is_linear == 0 && (first[0] | first[1] | first[2]) == 0 &&
           (last[0] & last[1] & last[2]) == any;
  }
};

constexpr u32 max_processors = 256;
constexpr u32 warps_per_processor = 64;

// Lanes of one running warp that other warps may be waiting for. Lanes that have parted ways can be
// in different calls at once.
struct warp_debts {
  u32 packets;  // have taken positions, and not yet committed them
  u32 lockers;  // are borrowing stack, as the graft may
};

// In device memory, where atomics are fast. One per context.
struct device_state {
  u64 head;   // the next free position
  u64 limit;  // a copy of ring::limit, refreshed when a writer reaches it
  u64 dropped;
  // A writer gets the next four in one read of 32 bytes.
  alignas(32) u64 key;  // random, so that stale payload cannot pass for a stamp
  ring* host;
  level lowest_level;
  bool is_filtered;  // if not, the filters need not be read
  index_filter blocks;
  index_filter threads;
  // For each multiprocessor, the low halves of the launch and the clock at its latest call.
  alignas(128) u64 latest_calls[max_processors] = {};
  alignas(8) warp_debts debts[max_processors * warps_per_processor] = {};
};
static_assert(sizeof(device_state) == 128 + 8 * max_processors * (1 + warps_per_processor));

DEVPRINT_INLINE constexpr u32 word_index(u64 position) {
  return static_cast<u32>(position / word_bytes) % ring_words;
}

DEVPRINT_INLINE constexpr u32 page_index(u64 position) {
  return static_cast<u32>(position / page_bytes) % ring_pages;
}

DEVPRINT_INLINE constexpr u32 page_mark(u64 position) {
  return static_cast<u32>(position / page_bytes) + 1;
}

// The payload of the packet that starts `first_word` words into a batch.
DEVPRINT_INLINE constexpr u32 payload_words(u32 batch_words, u32 first_word) {
  const u32 left = batch_words - first_word;
  return left < max_payload_words ? left : max_payload_words;
}

DEVPRINT_INLINE constexpr u32 packet_bytes(u32 payload) {
  return ((header_words + payload) * word_bytes + packet_alignment - 1) & ~(packet_alignment - 1);
}

// The ring space of a batch of at least one word.
DEVPRINT_INLINE constexpr u64 batch_bytes(u32 batch_words) {
  const u32 full_packets = (batch_words - 1) / max_payload_words;
  return u64{full_packets} * max_packet_bytes +
         packet_bytes(batch_words - full_packets * max_payload_words);
}

// A block's dimensions, each less one, in 10 bits apiece.
DEVPRINT_INLINE constexpr u32 block_extent(u32 x, u32 y, u32 z) {
  return (x - 1) | (y - 1) << 10 | (z - 1) << 20;
}

// A digest of a launch's dimensions, which helps the host tell which launch a grid belongs to.
DEVPRINT_INLINE constexpr u32 launch_shape(u32 blocks, u32 threads_per_block) {
  return blocks * 1031U + threads_per_block;
}

}  // namespace devprint::wire
