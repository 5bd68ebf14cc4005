// Writes the device headers' chunks into the ring.
#pragma once

#include <devprint/detail/ring_writer.hpp>
#include <devprint/wire_message.hpp>

namespace devprint::detail {

// Volatile keeps a chunk's words out of registers, which every calling kernel would pay for. A
// debug build has no such need, and there each volatile read would yield.
#ifdef __CUDACC_DEBUG__
using chunk_in_memory = wire::outgoing_chunk;
#else
using chunk_in_memory = volatile wire::outgoing_chunk;
#endif

template <class Warp>
DEVPRINT_DEVICE bool is_wanted(const wire::device_state& state, wire::label label) {
  return label.has(wire::label::is_value) || (label.log_level() >= state.lowest_level &&
                                              (!state.is_filtered || Warp::is_chosen_by(state)));
}

// Pads the lanes' chunks to one length, and finds the rows in which they differ.
template <class Warp>
DEVPRINT_DEVICE void compare_rows(chunk_in_memory& chunk, wire::u32 lanes, wire::u32 size,
                                  wire::u32 rows) {
  wire::u64 differing = 0;
  DEVPRINT_KEEP_LOOP
  for (wire::u32 row = rows; row-- != 0;) {
    if (row >= size) chunk.words[row] = 0;
    const wire::u64 own = chunk.words[row];
    const bool differs = own != Warp::broadcast(lanes, own, Warp::lowest(lanes));
    differing = 2 * differing + (Warp::ballot(lanes, differs) != 0 ? 1 : 0);
  }
  chunk.differing_rows = differing;
  const wire::u64 site = chunk.site;
  if (Warp::ballot(lanes, site != Warp::broadcast(lanes, site, Warp::lowest(lanes))) != 0)
    chunk.site = 0;
}

// Most rows, such as those of a format, are the same in every lane, and cross the bus once.
template <class Warp>
DEVPRINT_DEVICE void write_chunk(wire::device_state& state, chunk_in_memory& chunk) {
  const wire::label label = wire::label::from(chunk.words[0]);
  const bool wanted = is_wanted<Warp>(state, label);
  const wire::u32 lanes = Warp::ballot(Warp::active(), wanted);
  if (!wanted) return;
  const wire::u32 rows = largest<Warp>(lanes, label.size());
  compare_rows<Warp>(chunk, lanes, label.size(), rows);

  static_assert(1 + 33 * wire::chunk_words <= wire::max_payload_words);
  // Worked out at each use, to spare registers.
  const auto batch_words = [&] {
    return 1 + rows + Warp::count(lanes) * Warp::count64(chunk.differing_rows);
  };
  const auto rank = [&] { return rank_among<Warp>(lanes); };
  const wire::u64 position = reserve<Warp>(state, lanes, rank(), batch_words());
  if (!await_packet<Warp>(state, lanes, rank(), position, batch_words())) return;
  wire::ring& ring = *state.host;
  if (rank() == 0) {
    write_header<Warp>(ring, position, wire::batch_kind::chunks, lanes, chunk.site, batch_words(),
                       rows, 0);
  }

  wire::u32 start = wire::word_index(position) + wire::header_words;
  DEVPRINT_KEEP_LOOP
  for (wire::u32 at = rank(); at <= rows; at += Warp::count(lanes))
    Warp::put(ring.words[(start + at) % wire::ring_words],
              wire::u64{at == 0 ? chunk.differing_rows : chunk.words[at - 1]});
  start += 1 + rows + rank();
  DEVPRINT_KEEP_LOOP
  for (wire::u32 row = 0; row < rows; ++row) {
    if (((chunk.differing_rows >> row) & 1) == 0) continue;
    Warp::put(ring.words[start % wire::ring_words], wire::u64{chunk.words[row]});
    start += Warp::count(lanes);
  }
  commit<Warp>(state, ring, lanes, rank(), position);
  finish_batch<Warp>(state, lanes, rank());
}

}  // namespace devprint::detail
