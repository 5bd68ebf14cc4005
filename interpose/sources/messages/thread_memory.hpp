// What one chunk of a thread leaves for its next: the start of a long message, and stream settings.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/record.hpp"
#include "host/stream_state.hpp"

namespace devprint {

// A whole message, which can be decoded on any thread and in any order.
struct whole_message {
  wire::label label;
  std::span<const wire::u64> words;  // after the label
  stream_state state;

  // For a chunk that needs nothing from a thread_memory.
  static whole_message from_chunk(std::span<const wire::u64> chunk) {
    const auto first = wire::label::from(chunk.front());
    return {first, chunk.first(std::clamp<size_t>(first.size(), 1, chunk.size())).subspan(1), {}};
  }
};

// Must see each thread's chunks in order. Not thread-safe.
class thread_memory {
 public:
  static constexpr uint32_t group_size = 32;

  // Nothing says when a thread ends. Its settings are kept until this many other groups of threads,
  // or up to twice as many, have used theirs.
  explicit thread_memory(size_t groups_kept = 128 << 10) : groups_kept_(groups_kept) {}

  // Whether accept() must see chunks from the group that `thread` is in, if their labels have
  // `label_bits` between them.
  [[nodiscard]] bool is_needed(const block_id& block, uint32_t thread, wire::u32 label_bits) const;

  // `chunk` has at least a label. The result is valid until the next call.
  std::optional<whole_message> accept(const block_id& block, uint32_t thread,
                                      std::span<const wire::u64> chunk);

 private:
  struct key {
    uint64_t launch;
    uint64_t block;
    uint32_t thread;
    uint32_t which;  // message or stream

    bool operator==(const key&) const = default;
  };
  struct key_hash {
    size_t operator()(const key& of) const;
  };
  using group_states = std::array<stream_state, group_size>;
  using state_map = std::unordered_map<key, group_states, key_hash>;

  static key group_of(const block_id& block, uint32_t thread, bool is_stderr);
  stream_state& state_of(const key& group, uint32_t thread);

  size_t groups_kept_;
  std::unordered_map<key, std::vector<wire::u64>, key_hash> begun_;
  std::vector<wire::u64> joined_;
  state_map recent_;
  state_map older_;
  state_map::value_type* last_ = nullptr;  // in `recent_`
};

}  // namespace devprint
