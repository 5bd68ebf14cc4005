// Writes printf calls into the ring.
#pragma once

#include <devprint/detail/printf_encoder.hpp>
#include <devprint/detail/ring_writer.hpp>

namespace devprint::detail {

// The lanes that write a batch together, and its layout.
struct batch_plan {
  wire::u32 lanes;
  wire::u32 format_bytes;  // with the terminator; 0 if the lanes' formats differ
  wire::u32 rows;

  [[nodiscard]] DEVPRINT_DEVICE wire::u32 format_words() const {
    return (format_bytes + wire::word_bytes - 1) / wire::word_bytes;
  }
};

// One lane's call, measured. Most calls are short enough to be kept from that pass, and so are
// scanned only once: a lone printf spends most of its time reading the format.
struct measured_call {
  static constexpr wire::u32 capacity = 8;

  const char* format;
  const void* arguments;
  const wire::u64* kept;  // all its words, or else null
  wire::u32 words;
};

template <class Read>
DEVPRINT_DEVICE wire::u64 format_word(const char* format, wire::u32 format_bytes, wire::u32 index,
                                      Read read) {
  const wire::u32 offset = index * wire::word_bytes;
  const char* const first = format + offset;
  const wire::u32 size = format_bytes - 1 - offset;
  const auto byte = [&](wire::u32 at) -> wire::u32 {
    return static_cast<wire::u8>(read(first + at));
  };
  const auto half = [&](wire::u32 at) {
    return byte(at) | byte(at + 1) << 8 | byte(at + 2) << 16 | byte(at + 3) << 24;
  };
  if (size >= wire::word_bytes) return half(0) | wire::u64{half(4)} << 32;
  wire::u64 word = 0;
  DEVPRINT_KEEP_LOOP
  for (wire::u32 at = size; at != 0; --at) word = word << 8 | byte(at - 1);
  return word;
}

// Called together by the lanes of `plan`. Neighbouring lanes write neighbouring words, so the
// stores of a row cross the bus as one.
template <class Warp, class Read>
DEVPRINT_DEVICE void write_batch(wire::device_state& state, const batch_plan& plan,
                                 const measured_call& call, Read read) {
  const wire::u32 width = Warp::count(plan.lanes);
  const wire::u32 rank = rank_among<Warp>(plan.lanes);
  const wire::u32 batch_words = plan.format_words() + plan.rows * width;
  wire::u64 position = reserve<Warp>(state, plan.lanes, rank, batch_words);

  printf_encoder encoder(call.format, call.arguments, read);
  if (plan.format_bytes == 0) encoder.start_with_format();
  const wire::u64* const kept = plan.format_bytes != 0 ? call.kept : nullptr;
  wire::u32 row = 0;
  DEVPRINT_KEEP_LOOP
  for (wire::u32 first = 0; first < batch_words; first += wire::max_payload_words) {
    const wire::u32 payload = wire::payload_words(batch_words, first);
    if (!await_packet<Warp>(state, plan.lanes, rank, position, payload)) return;
    wire::ring& ring = *state.host;
    if (rank == 0) {
      const wire::u64 site = plan.format_bytes != 0 ? reinterpret_cast<wire::u64>(call.format) : 0;
      write_header<Warp>(ring, position, wire::batch_kind::printf_call, plan.lanes, site,
                         batch_words, plan.format_words(), first);
    }

    // Only a batch of one lane spans packets, so `first` is 0 wherever the lane matters.
    const wire::u32 start = wire::word_index(position) + wire::header_words - first;
    DEVPRINT_KEEP_LOOP
    for (wire::u32 at = first + rank; at < plan.format_words() && at < first + payload;
         at += width) {
      Warp::put(ring.words[(start + at) % wire::ring_words],
                format_word(call.format, plan.format_bytes, at, read));
    }
    DEVPRINT_KEEP_LOOP
    for (wire::u32 at = (first > plan.format_words() ? first : plan.format_words()) + rank;
         at < first + payload; at += width) {
      wire::u64 word = 0;  // pads a column that is shorter than the longest
      if (kept == nullptr) {
        encoder.next(word);
      } else if (row < call.words) {
        word = kept[row++];
      }
      Warp::put(ring.words[(start + at) % wire::ring_words], word);
    }

    commit<Warp>(state, ring, plan.lanes, rank, position);
    position += wire::max_packet_bytes;
  }
  finish_batch<Warp>(state, plan.lanes, rank);
}

// vprintf. Returns what CUDA's does: the number of arguments up to 32, or -1 for a null format.
template <class Warp, class Read = read_in_place>
DEVPRINT_DEVICE int write_printf(wire::device_state& state, const char* format,
                                 const void* arguments, Read read = {}) {
  const wire::u32 callers = Warp::ballot(Warp::active(), format != nullptr);
  if (format == nullptr) return -1;
  // Read now and used later, so that it arrives while the call is measured.
  const bool is_filtered = state.is_filtered;

  printf_encoder measure(format, arguments, read);
  wire::u32 rows = 0;
  wire::u64 kept[measured_call::capacity];
  for (wire::u64 word = 0; measure.next(word); ++rows) kept[rows % measured_call::capacity] = word;
  const measured_call call{format, arguments, rows <= measured_call::capacity ? kept : nullptr,
                           rows};
  constexpr int most_counted = 32;
  const int result =
      measure.argument_count() < most_counted ? measure.argument_count() : most_counted;
  const bool wanted = !is_filtered || Warp::is_chosen_by(state);
  const wire::u32 lanes = Warp::ballot(callers, wanted);
  if (!wanted) return result;

  batch_plan plan{lanes, static_cast<wire::u32>(measure.format_end() - format) + 1, rows};
  const auto address = reinterpret_cast<wire::u64>(format);
  const wire::u64 first_address = Warp::broadcast(lanes, address, Warp::lowest(lanes));
  const wire::u32 first_bytes = Warp::broadcast(lanes, plan.format_bytes, Warp::lowest(lanes));
  // One address in local memory names different bytes in each lane.
  const bool differs =
      address != first_address || plan.format_bytes != first_bytes || Warp::is_local(format);
  if (Warp::ballot(lanes, differs) != 0) {
    plan.rows += plan.format_words();
    plan.format_bytes = 0;
  }

  // The lanes go as one batch if it fits a packet, and otherwise one at a time. Either way their
  // text keeps lane order, as stock printf's does.
  const wire::u32 most_rows = largest<Warp>(lanes, plan.rows);
  const bool together =
      plan.format_words() + wire::u64{most_rows} * Warp::count(lanes) <= wire::max_payload_words;
  if (together) plan.rows = most_rows;
  DEVPRINT_KEEP_LOOP
  for (wire::u32 waiting = lanes; waiting != 0; waiting &= ~plan.lanes) {
    plan.lanes = together ? waiting : 1U << Warp::lowest(waiting);
    if (((plan.lanes >> Warp::lane()) & 1) != 0) write_batch<Warp>(state, plan, call, read);
    // Keeps the turns in order, and returns the lanes together, as they came.
    Warp::sync(lanes);
  }
  return result;
}

}  // namespace devprint::detail
