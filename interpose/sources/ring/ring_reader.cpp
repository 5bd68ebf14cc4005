#include "sources/ring/ring_reader.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <random>
#include <system_error>

#include "sources/ring/chunk_batch.hpp"
#include "support/notice.hpp"

namespace devprint::cuda {
namespace {

constexpr wire::u64 claim_bytes = 128 << 10;
constexpr size_t max_census = 1024;

template <class T>
T load(T& word) {
  return std::atomic_ref(word).load(std::memory_order_acquire);
}

wire::ring* map_ring() {
  void* memory =
      mmap(nullptr, sizeof(wire::ring), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot allocate a ring");
  // Copy-on-write after a fork would part our pages from the ones that the device writes to.
  madvise(memory, sizeof(wire::ring), MADV_DONTFORK);
  madvise(memory, sizeof(wire::ring), MADV_HUGEPAGE);
  return static_cast<wire::ring*>(memory);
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

void ring_reader::unmap::operator()(wire::ring* ring) const { munmap(ring, sizeof *ring); }

ring_reader::ring_reader(uint64_t source) : ring_(map_ring()), source_(source), key_(random_key()) {
  ring_->limit = wire::ring_bytes;
}

wire::device_state ring_reader::initial_state(const options& chosen) const {
  return {.head = 0,
          .limit = wire::ring_bytes,
          .dropped = 0,
          .key = key_,
          .host = ring_.get(),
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
    count_grid(header);
    if (header.batch_words <= wire::max_payload_words) {
      taken.batches.push_back({header, cursor_, 0, {}});
      if (header.kind == wire::batch_kind::chunks) recall(taken);
    } else if (gather(header)) {
      taken.batches.push_back({header, cursor_, 0, {}});
      taken.long_batch.swap(gathered_);
    }
    cursor_ += wire::packet_bytes(wire::payload_words(header.batch_words, header.first_word));
    taken.full = cursor_ - begin >= claim_bytes || !taken.long_batch.empty() ||
                 taken.message_words.size() * wire::word_bytes >= claim_bytes;
  }
  taken.end = cursor_;
  return cursor_ != begin;
}

// Claims are rendered in parallel, so what needs a thread's earlier chunks is settled here.
void ring_reader::recall(claim& taken) {
  claim::batch& last = taken.batches.back();
  const block_id block = block_of(last.header);
  const chunk_batch chunks(last.header, words(taken, last, scratch_));
  const wire::label labels{chunks.label_bits(), 0};
  if (!memory_.is_needed(block, last.header.first_thread, labels.bits)) return;
  if (labels.has(wire::label::has_more | wire::label::continues)) last.message_count = 0;
  chunks.for_each([&](uint32_t thread, std::span<const wire::u64> chunk) {
    const auto whole = memory_.accept(block, thread, chunk);
    if (!last.message_count) {
      taken.states.push_back(whole ? whole->state : stream_state());
      ++last.state_count;
    } else if (whole) {
      taken.message_words.insert(taken.message_words.end(), whole->words.begin(),
                                 whole->words.end());
      taken.messages.push_back({thread, whole->label, whole->state, taken.message_words.size()});
      ++*last.message_count;
    }
  });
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

void ring_reader::count_grid(const wire::packet_header& header) {
  auto& grids = census_.grids;
  if (!grids.empty() && grids.back().id == header.launch) return;
  const auto place = std::ranges::lower_bound(grids, header.launch, {}, &grid_census::grid::id);
  if (place != grids.end() && place->id == header.launch) return;
  grids.insert(place, {header.launch, header.shape});
  if (grids.size() > max_census) {
    grids.erase(grids.begin(), grids.begin() + max_census / 2);
    census_.complete = false;
  }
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

std::optional<wire::u64> ring_reader::next_packet() const {
  const wire::u64 limit = released_ + wire::ring_bytes;
  for (wire::u64 page = cursor_ - cursor_ % wire::page_bytes; page < limit;
       page += wire::page_bytes) {
    // The first page of the room and the last share their mark, and either may have written it.
    const wire::u32 mark = load(ring_->marks[wire::page_index(page)]);
    const bool shares_mark = page < released_ || page + wire::page_bytes > limit;
    if (mark != wire::page_mark(page) && (!shares_mark || mark == 0)) continue;
    for (wire::u64 at = std::max(page, cursor_); at < page + wire::page_bytes;
         at += wire::packet_alignment) {
      if (is_committed(at)) return at;
    }
  }
  return std::nullopt;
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

}  // namespace devprint::cuda
