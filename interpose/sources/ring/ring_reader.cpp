#include "sources/ring/ring_reader.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <random>
#include <utility>

#include "sources/ring/chunk_batch.hpp"
#include "support/notice.hpp"

namespace devprint {
namespace {

constexpr wire::u64 claim_bytes = 128 << 10;

template <class T>
T load(T& word) {
  return std::atomic_ref(word).load(std::memory_order_acquire);
}

// Whether a packet has been begun in a page after that of `position`. Each wait for a kernel that
// printed asks this, so it reads the marks in bulk. It can miss only those that are being written.
[[gnu::no_sanitize("thread")]] bool has_later_mark(const wire::ring& ring, wire::u64 position) {
  const wire::u32 next = wire::page_mark(position) + 1;
  wire::u32 found = 0;
  for (const wire::u32 mark : ring.marks) found |= mark - next < wire::ring_pages ? 1 : 0;
  return found != 0;
}

wire::u64 random_key() {
  std::random_device random;
  // Positions are even, so no stamp is the zero that a new ring holds.
  return wire::u64{random()} << 32 | random() | 1;
}

bool is_sound(const wire::packet_header& header) {
  const bool spans_packets = header.batch_words > wire::max_payload_words;
  return header.version == wire::version && header.lanes != 0 &&
         header.first_word < header.batch_words &&
         header.first_word % wire::max_payload_words == 0 &&
         header.format_words <= header.batch_words && header.kind <= wire::batch_kind::chunks &&
         (!spans_packets ||
          (std::has_single_bit(header.lanes) && header.kind == wire::batch_kind::printf_call));
}

}  // namespace

ring_reader::ring_reader(const origin& source, launch_table& launches, const void* context)
    : source_(source), launches_(launches), context_(context), key_(random_key()) {
  ring_->limit = wire::ring_bytes;
}

wire::device_state ring_reader::initial_state(const options& chosen) const {
  return {.head = 0,
          .limit = wire::ring_bytes,
          .dropped = 0,
          .key = key_,
          .host = &ring_.get(),
          .lowest_level = chosen.level,
          .is_filtered = !chosen.blocks.accepts_all() || !chosen.threads.accepts_all(),
          .blocks = chosen.blocks,
          .threads = chosen.threads};
}

bool ring_reader::is_committed(wire::u64 position) const {
  return load(ring_->words[wire::word_index(position)]) == (position ^ key_);
}

bool ring_reader::take(claim& taken) {
  const wire::u64 begin = cursor_;
  taken.batches.clear();
  taken.states.clear();
  taken.messages.clear();
  taken.message_words.clear();
  taken.long_batch = std::vector<wire::u64>();
  taken.full = false;
  while (!taken.full && is_committed(cursor_)) {
    wire::packet_header header{};
    std::memcpy(&header, &ring_->words[wire::word_index(cursor_)], sizeof header);
    if (!is_sound(header)) {
      notice_loss_text("a kernel overwrote the print buffer; some output is lost");
      cursor_ += wire::packet_alignment;
      skip_to_next_packet();
      continue;
    }
    // The next header is a cache miss that nothing else hides, and packets are mostly alike.
    constexpr wire::u64 packets_ahead = 8;
    const wire::u64 size =
        wire::packet_bytes(wire::payload_words(header.batch_words, header.first_word));
    __builtin_prefetch(&ring_->words[wire::word_index(cursor_ + packets_ahead * size)]);
    if (header.batch_words <= wire::max_payload_words) {
      taken.batches.push_back({header, cursor_, follow_grid(header), 0, {}});
      if (header.kind == wire::batch_kind::chunks) follow_threads(taken);
    } else if (gather(header)) {
      taken.batches.push_back({header, cursor_, follow_grid(header), 0, {}});
      taken.long_batch.swap(gathered_);
    }
    cursor_ += size;
    taken.full = cursor_ - begin >= claim_bytes || !taken.long_batch.empty() ||
                 taken.message_words.size() * wire::word_bytes >= claim_bytes;
  }
  taken.end = cursor_;
  return cursor_ != begin;
}

// Claims are rendered in parallel, so what needs a thread's earlier chunks is settled here.
void ring_reader::follow_threads(claim& taken) {
  using wire::label;
  claim::batch& last = taken.batches.back();
  const uint32_t first_thread = last.header.first_thread;
  const origin block = origin_of(last.header);
  const chunk_batch chunks(last.header, words(taken, last, scratch_));
  const label labels{chunks.label_bits(), 0};
  if (labels.has(label::has_more | label::continues)) {
    size_t& count = last.message_count.emplace(0);
    chunks.for_each([&](uint32_t lane, std::span<const wire::u64> chunk) {
      const auto whole = memory_.accept(block, first_thread, lane, chunk);
      if (!whole) return;
      taken.message_words.insert(taken.message_words.end(), whole->words.begin(),
                                 whole->words.end());
      taken.messages.push_back(
          {first_thread + lane, whole->label, whole->state, taken.message_words.size()});
      ++count;
    });
  } else if (labels.has(label::has_settings) ||
             (labels.has(label::is_stream) && memory_.has_settings())) {
    const size_t earlier = taken.states.size();
    chunks.for_each_stream_use([&](lane_mask lanes, const stream_use& use) {
      memory_.use_stream(block, first_thread, lanes, use, taken.states);
    });
    last.state_count = taken.states.size() - earlier;
  }
}

// Copies out a packet of a long batch, which may be larger than the ring. True once it is whole.
bool ring_reader::gather(const wire::packet_header& header) {
  if (header.first_word != gathered_.size()) gathered_.clear();  // a fault cut the last one short
  if (header.first_word != gathered_.size()) return false;
  try {
    copy_payload(cursor_, wire::payload_words(header.batch_words, header.first_word), gathered_);
  } catch (const std::bad_alloc&) {
    gathered_ = std::vector<wire::u64>();  // so its other packets are passed over
    notice_out_of_memory();
  }
  return gathered_.size() == header.batch_words;
}

void ring_reader::copy_payload(wire::u64 position, size_t count, std::vector<wire::u64>& to) const {
  const wire::u64* const words = ring_->words;
  const size_t first = wire::word_index(position) + wire::header_words;
  const size_t before_wrap = std::min(count, wire::ring_words - first);
  to.insert(to.end(), words + first, words + first + before_wrap);
  to.insert(to.end(), words, words + (count - before_wrap));
}

std::span<const wire::u64> ring_reader::words(const claim& from, const claim::batch& batch,
                                              std::vector<wire::u64>& scratch) const {
  const size_t count = batch.header.batch_words;
  if (count > wire::max_payload_words) return from.long_batch;
  const size_t first = wire::word_index(batch.position) + wire::header_words;
  if (first + count <= wire::ring_words) return {&ring_->words[first], count};
  scratch.clear();
  copy_payload(batch.position, count, scratch);
  return scratch;
}

std::optional<uint64_t> ring_reader::follow_grid(const wire::packet_header& header) {
  if (std::exchange(latest_grid_, header.launch) == header.launch) return std::nullopt;
  return launches_.note_grid(context_, header.launch, header.shape);
}

void ring_reader::release(const claim& taken) {
  released_ = taken.end;
  publish_limit();
}

// Only the host writes the limit, so it shows a stray write that has left no packet to go by. An
// earlier limit is no damage: a profiler restores memory to replay a kernel.
void ring_reader::publish_limit() {
  const wire::u64 limit = closed_ ? wire::closed : released_ + wire::ring_bytes;
  const wire::u64 found = std::atomic_ref(ring_->limit).exchange(limit, std::memory_order_release);
  if (closed_ || (found >= wire::ring_bytes && found <= limit)) return;
  notice_loss_text("the print buffer was overwritten; its context's further output is dropped");
  std::atomic_ref(ring_->dropped).store(0, std::memory_order_relaxed);
  close();
}

std::optional<wire::u64> ring_reader::first_packet_between(wire::u64 begin, wire::u64 end) const {
  for (wire::u64 at = begin; at < end; at += wire::packet_alignment) {
    if (is_committed(at)) return at;
  }
  return std::nullopt;
}

std::optional<wire::u64> ring_reader::next_packet() const {
  const auto page_of = [](wire::u64 position) { return position - position % wire::page_bytes; };
  // The first page of the room and the last share their mark, so both are searched whatever it is.
  const wire::u64 limit = released_ + wire::ring_bytes;
  const wire::u64 second_page = page_of(cursor_) + wire::page_bytes;
  if (const auto found = first_packet_between(cursor_, second_page)) return found;
  if (has_later_mark(ring_.get(), cursor_)) {
    for (wire::u64 page = second_page; page < page_of(limit); page += wire::page_bytes) {
      if (load(ring_->marks[wire::page_index(page)]) != wire::page_mark(page)) continue;
      if (const auto found = first_packet_between(page, page + wire::page_bytes)) return found;
    }
  }
  return first_packet_between(std::max(page_of(limit), second_page), limit);
}

bool ring_reader::skip_to_next_packet() {
  const auto next = next_packet();
  cursor_ = next.value_or(cursor_);
  return next.has_value();
}

void ring_reader::close() {
  closed_ = true;
  std::atomic_ref(ring_->limit).store(wire::closed, std::memory_order_release);
}

wire::u64 ring_reader::dropped() const { return load(ring_->dropped); }

}  // namespace devprint
