#include "sources/messages/thread_memory.hpp"

#include <algorithm>
#include <utility>

namespace devprint {

using wire::label;

size_t thread_memory::key_hash::operator()(const key& of) const {
  constexpr uint64_t odd = 0x9E3779B97F4A7C15;
  const uint64_t mixed = (((of.launch * odd + of.which) * odd + of.block) * odd + of.thread) * odd;
  return mixed ^ mixed >> 32;
}

thread_memory::warp_states* thread_memory::find_states(const key& warp, bool adds) {
  if (const auto found = recent_.find(warp); found != recent_.end()) return &found.value();
  const auto old = older_.find(warp);
  if (old == older_.end() && !adds) return nullptr;
  warp_states states = old != older_.end() ? std::move(old.value()) : warp_states();
  if (recent_.size() >= warps_kept_) {
    older_.clear();
    older_.swap(recent_);
  }
  return &recent_.emplace(warp, std::move(states)).first.value();
}

void thread_memory::use_stream(const origin& block, uint32_t first_thread, lane_mask lanes,
                               const stream_use& use, std::vector<lanes_in_state>& before) {
  if (!use.is_stream) return;
  warp_states* const warp = find_states(
      {block.launch, block.block, first_thread, use.is_stderr ? 1U : 0U}, use.has_settings);
  if (warp == nullptr) return;

  changed_.clear();
  const auto keep = [&](lane_mask some, stream_state state) {
    if (some == 0 || state == stream_state()) return;
    const auto same = std::ranges::find(changed_, state, &lanes_in_state::state);
    same != changed_.end() ? void(same->lanes |= some) : changed_.push_back({some, state});
  };
  const auto keep_changed = [&](lane_mask some, stream_state state) {
    state.apply({use.mask, use.bits});
    keep(some, state);
  };
  lane_mask in_default_state = lanes;
  const auto update = [&](const lanes_in_state& old) {
    if ((old.lanes & lanes) != 0) before.push_back({old.lanes & lanes, old.state});
    in_default_state &= ~old.lanes;
    keep(old.lanes & ~lanes, old.state);
    keep_changed(old.lanes & lanes, old.state);
  };
  update(warp->first);
  std::ranges::for_each(warp->others, update);
  keep_changed(in_default_state, {});
  if (changed_.empty()) changed_.emplace_back();
  warp->first = changed_.front();
  warp->others.assign(changed_.begin() + 1, changed_.end());
}

std::optional<whole_message> thread_memory::accept(const origin& block, uint32_t first_thread,
                                                   uint32_t lane,
                                                   std::span<const wire::u64> chunk) {
  whole_message message = whole_message::from_chunk(chunk);
  if (message.label.has(label::has_more | label::continues)) {
    const auto begun =
        begun_.try_emplace({block.launch, block.block, first_thread + lane, message.label.id()})
            .first;
    std::vector<wire::u64>& words = begun.value();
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

  own_state_.clear();
  use_stream(block, first_thread, only_lane(lane),
             stream_use::of(message.label, message.words.size(),
                            [&](size_t index) { return message.words[index]; }),
             own_state_);
  if (!own_state_.empty()) message.state = own_state_.front().state;
  return message;
}

}  // namespace devprint
