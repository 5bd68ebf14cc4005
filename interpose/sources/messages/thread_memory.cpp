#include "sources/messages/thread_memory.hpp"

#include <utility>

namespace devprint {

using wire::label;

size_t thread_memory::key_hash::operator()(const key& of) const {
  constexpr uint64_t odd = 0x9E3779B97F4A7C15;
  return ((of.launch * odd + of.which) * odd + of.block) * odd + of.thread;
}

thread_memory::key thread_memory::group_of(const block_id& block, uint32_t thread, bool is_stderr) {
  return {block.launch, block.index, thread / group_size, is_stderr ? 1U : 0U};
}

bool thread_memory::is_needed(const block_id& block, uint32_t thread, wire::u32 label_bits) const {
  const label labels{label_bits, 0};
  if (labels.has(label::has_more | label::continues)) return true;
  if (!labels.has(label::is_stream)) return false;
  const auto has_state = [&](bool is_stderr) {
    const key group = group_of(block, thread, is_stderr);
    return recent_.contains(group) || older_.contains(group);
  };
  return labels.has(label::has_settings) || has_state(false) ||
         (labels.has(label::to_stderr) && has_state(true));
}

stream_state& thread_memory::state_of(const key& group, uint32_t thread) {
  if (last_ == nullptr || last_->first != group) {
    if (recent_.size() >= groups_kept_ && !recent_.contains(group))
      older_ = std::exchange(recent_, {});
    auto old = older_.extract(group);
    last_ = old ? &*recent_.insert(std::move(old)).position : &*recent_.try_emplace(group).first;
  }
  return last_->second[thread % group_size];
}

std::optional<whole_message> thread_memory::accept(const block_id& block, uint32_t thread,
                                                   std::span<const wire::u64> chunk) {
  whole_message message = whole_message::from_chunk(chunk);
  if (message.label.has(label::has_more | label::continues)) {
    const auto begun =
        begun_.try_emplace({block.launch, block.index, thread, message.label.id()}).first;
    std::vector<wire::u64>& words = begun->second;
    // Its start can be missing only if the filters changed meanwhile, or the ring was damaged.
    const bool is_headless = words.empty() && message.label.has(label::continues);
    if (!message.label.has(label::continues)) words.clear();
    if (!is_headless) words.insert(words.end(), message.words.begin(), message.words.end());
    if (!is_headless && message.label.has(label::has_more)) return std::nullopt;
    joined_ = std::move(words);
    begun_.erase(begun);
    if (is_headless) return std::nullopt;
    message.words = joined_;
  }

  const key group = group_of(block, thread, message.label.has(label::to_stderr));
  const bool is_at_hand = last_ != nullptr && last_->first == group;
  if (message.label.has(label::is_stream) &&
      (is_at_hand || message.label.has(label::has_settings) || recent_.contains(group) ||
       older_.contains(group))) {
    stream_state& state = state_of(group, thread);
    message.state = state;
    if (message.label.has(label::has_settings) && message.words.size() >= 2) {
      state.apply({message.words.last(2).front(), message.words.back()});
    } else if (!message.words.empty()) {
      state.reset_width();
    }
  }
  return message;
}

}  // namespace devprint
