// The device's half of the ring protocol (see wire.hpp).
//
// It cannot deadlock. A warp takes its whole range in one atomic step and then waits only for the
// host, which waits only for the lowest uncommitted packet. That packet is below the limit, and its
// warp is resident, having run the atomic. No writer waits while it owes an earlier packet.
//
// A waiting warp does not yield to its other lanes, or they would run on alone and the warp would
// stay split after the call. The exception is when those lanes owe a packet: the program's own
// sleeps and spin locks let them be in another call at the same time.
//
// `Warp` supplies the hardware (cuda_warp.hpp), so that the tests run this same code on CPU
// threads.
#pragma once

#include <devprint/wire.hpp>

namespace devprint::detail {

// The steps of writing a batch. `lanes` take each together, and the one of `rank` 0 leads.

template <class Warp>
DEVPRINT_DEVICE wire::u32 rank_among(wire::u32 lanes) {
  return Warp::count(lanes & ((1U << Warp::lane()) - 1));
}

template <class Warp>
DEVPRINT_DEVICE wire::u64 reserve(wire::device_state& state, wire::u32 lanes, wire::u32 rank,
                                  wire::u32 batch_words) {
  wire::u64 position = 0;
  if (rank == 0) {
    Warp::set_bits(state.debts[Warp::slot()].packets, lanes);
    position = Warp::fetch_add(state.head, wire::batch_bytes(batch_words));
  }
  return Warp::broadcast(lanes, position, Warp::lowest(lanes));
}

template <class Warp>
DEVPRINT_DEVICE bool do_other_lanes_owe(wire::device_state& state, wire::u32 lanes) {
  wire::u32& owing = state.debts[Warp::slot()].packets;
  // The quick look may show a debt that has been paid.
  return Warp::ballot(lanes, (Warp::peek(owing) & ~lanes) != 0 &&
                                 (Warp::poll_device(owing) & ~lanes) != 0) != 0;
}

// After the batch's last packet, or its refusal.
template <class Warp>
DEVPRINT_DEVICE void finish_batch(wire::device_state& state, wire::u32 lanes, wire::u32 rank) {
  if (rank != 0) return;
  Warp::clear_bits(state.debts[Warp::slot()].packets, lanes);
  Warp::put(state.latest_calls[Warp::slot() / wire::warps_per_processor], Warp::moment());
}

// Waits until the host has made room for [begin, end). Returns false if it never will.
template <class Warp>
DEVPRINT_DEVICE bool wait_for_room(wire::device_state& state, wire::u32 lanes, wire::u32 rank,
                                   wire::u64 begin, wire::u64 end) {
  constexpr wire::u32 longest_nap_ns = 32768;
  wire::u64 limit = Warp::broadcast(lanes, Warp::peek(state.limit), Warp::lowest(lanes));
  DEVPRINT_KEEP_LOOP
  for (wire::u32 nap_ns = 256; end > limit; nap_ns += nap_ns < longest_nap_ns ? nap_ns : 0) {
    // Packets tile the positions, so just one straddles the limit. Only its writer reads across
    // the bus; all others watch the copy. A lower limit was overwritten, and is ignored.
    if (begin <= limit && rank == 0) Warp::raise(state.limit, Warp::poll_host(state.host->limit));
    Warp::nap(lanes, nap_ns, do_other_lanes_owe<Warp>(state, lanes));
    limit = Warp::broadcast(lanes, Warp::poll_device(state.limit), Warp::lowest(lanes));
  }
  return (limit & wire::closed) == 0;
}

// Returns false, and counts the calls as dropped, if the ring is closed.
template <class Warp>
DEVPRINT_DEVICE bool await_packet(wire::device_state& state, wire::u32 lanes, wire::u32 rank,
                                  wire::u64 position, wire::u32 payload) {
  if (wait_for_room<Warp>(state, lanes, rank, position, position + wire::packet_bytes(payload)))
    return true;
  const wire::u32 calls = Warp::count(lanes);
  if (rank == 0) Warp::store(state.host->dropped, Warp::fetch_add(state.dropped, calls) + calls);
  finish_batch<Warp>(state, lanes, rank);
  return false;
}

// The leader writes all of a header but its stamp. Packets are aligned, so a header never wraps.
template <class Warp>
DEVPRINT_DEVICE void write_header(wire::ring& ring, wire::u64 position, wire::batch_kind kind,
                                  wire::u32 lanes, wire::u64 site, wire::u32 batch_words,
                                  wire::u32 format_words, wire::u32 first_word) {
  // Whole words, laid out as packet_header: each store is a transaction on the bus.
  wire::u64* header = &ring.words[wire::word_index(position)];
  Warp::put(header[1], Warp::launch());
  Warp::put(header[2], Warp::block());
  Warp::put(header[3], wire::u64{lanes});
  Warp::put(header[4], site);
  Warp::put(header[5], batch_words | wire::u64{format_words} << 32);
  const wire::u32 version_and_kind = wire::version << 16 | static_cast<wire::u32>(kind) << 24;
  Warp::put(header[6], first_word | wire::u64{Warp::first_thread() | version_and_kind} << 32);
  Warp::put(header[7], Warp::extent() | wire::u64{Warp::shape()} << 32);
  Warp::put(ring.marks[wire::page_index(position)], wire::page_mark(position));
}

template <class Warp>
DEVPRINT_DEVICE void commit(const wire::device_state& state, wire::ring& ring, wire::u32 lanes,
                            wire::u32 rank, wire::u64 position) {
  const wire::u64 stamp = position ^ state.key;
  // Each lane's stores must reach the host before the stamp does: fence them, then meet.
  Warp::fence();
  Warp::sync(lanes);
  if (rank != 0) return;
  Warp::store(ring.words[wire::word_index(position)], stamp);
  Warp::put(ring.news, wire::u64{1});
}

template <class Warp>
DEVPRINT_DEVICE wire::u32 largest(wire::u32 lanes, wire::u32 value) {
  wire::u32 best = 0;
  for (wire::u32 above = 0; (above = Warp::ballot(lanes, value > best)) != 0;) {
    best = Warp::broadcast(lanes, value, Warp::lowest(above));
  }
  return best;
}

}  // namespace devprint::detail
