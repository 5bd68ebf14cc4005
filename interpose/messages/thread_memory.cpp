#include "messages/thread_memory.hpp"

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

// The threads of a warp mostly run the same statement, so this tries the last one's outcome first.
stream_state thread_memory::state_after(const whole_message& message) {
  const auto is_alike = [&](const head_place& place) {
    return ((message.words[place.at] ^ place.word) & place.mask) == 0;
  };
  if (message.state == last_statement_.before && message.words.size() == last_statement_.size &&
      std::ranges::all_of(last_statement_.heads, is_alike)) {
    return last_statement_.after;
  }

  last_statement_.heads.clear();
  const auto note = [&](size_t at, wire::u64 mask) {
    last_statement_.heads.push_back({at, message.words[at], mask});
  };
  stream_state state = message.state;
  token_reader tokens(message.words);
  size_t noted = 0;
  const auto note_all_before = [&](size_t end) {
    for (; noted < end; ++noted) note(noted, ~0ULL);
  };
  const auto position = [&] { return message.words.size() - tokens.words_left(); };
  state.follow(tokens, [&](token_reader& value) {
    note_all_before(position());
    const wire::token kind = value.peek().kind;
    value.skip();
    if (kind >= wire::token::list) return;  // its parts are all compared
    note(noted, kind == wire::token::text ? ~0ULL : UINT32_MAX);
    noted = position();
  });
  note_all_before(position());
  last_statement_.size = message.words.size();
  last_statement_.before = message.state;
  return last_statement_.after = state;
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
    if (message.label.has(label::has_settings) || state.width != 0) state = state_after(message);
  }
  return message;
}

}  // namespace devprint
