#include "cuda/ring/batch_renderer.hpp"

#include <algorithm>
#include <bit>

namespace devprint::cuda {

void batch_renderer::render(const ring_reader& ring, const claim& taken, record_list& records,
                            const std::function<void()>& make_room) {
  constexpr size_t large_text = 1 << 20;
  for (const claim::batch& batch : taken.batches) {
    const wire::packet_header& header = batch.header;
    const auto words = ring.words(taken, batch, scratch_);
    const block_id block{ring.source(), header.launch, header.block, header.extent};
    records.set_block(block);

    column shared(words.first(header.format_words), 1);
    const printf_format* format = header.format_words != 0 ? &take_format(shared) : nullptr;
    const auto width = static_cast<size_t>(std::popcount(header.lanes));
    size_t first_word = header.format_words;
    for (wire::u32 lanes = header.lanes; lanes != 0; lanes &= lanes - 1) {
      column arguments(words.subspan(std::min(first_word++, words.size())), width);
      (format != nullptr ? *format : take_format(arguments)).render(arguments, records.text());
      records.end_record(header.first_thread + static_cast<uint32_t>(std::countr_zero(lanes)));
      if (records.all_text().size() > large_text) {
        make_room();
        records.set_block(block);
      }
    }
  }
}

// The result is valid until the next call.
const printf_format& batch_renderer::take_format(column& from) {
  // Kernels can build formats at run time, so there may be no end of them.
  constexpr size_t cache_bytes = 64 << 10;
  constexpr size_t entry_overhead = 128;

  format_text_.clear();
  from.take_string(format_text_);
  if (last_ != nullptr && last_->first == view(format_text_)) return last_->second;
  if (cached_bytes_ > cache_bytes) {
    last_ = nullptr;
    formats_.clear();
    cached_bytes_ = 0;
  }
  key_ = view(format_text_);
  const auto [entry, added] = formats_.try_emplace(key_, key_);
  if (added) cached_bytes_ += key_.size() + entry_overhead;
  last_ = &*entry;
  return entry->second;
}

}  // namespace devprint::cuda
