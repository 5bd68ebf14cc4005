// What one chunk of a thread leaves for its next: the start of a long message, and stream settings.
#pragma once

#include <tsl/robin_map.h>

#include <optional>
#include <span>
#include <vector>

#include "core/origin.hpp"
#include "host/stream_state.hpp"
#include "support/lanes.hpp"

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

// What a message does to its thread's stream.
struct stream_use {
  bool is_stream = false;
  bool is_stderr = false;
  bool has_settings = false;
  wire::u64 mask = 0;  // as wire::settings_change
  wire::u64 bits = 0;

  bool operator==(const stream_use&) const = default;

  // word(index) gives each of the `size` words after the label.
  template <class Word>
  static stream_use of(wire::label label, size_t size, Word word) {
    if (!label.has(wire::label::is_stream)) return {};
    const bool is_stderr = label.has(wire::label::to_stderr);
    if (label.has(wire::label::has_settings) && size >= 2)
      return {true, is_stderr, true, word(size - 2), word(size - 1)};
    // A width is for one value.
    return {true, is_stderr, false, size != 0 ? wire::mask_of(wire::stream_setting::width) : 0, 0};
  }
};

struct lanes_in_state {
  lane_mask lanes = 0;
  stream_state state;
};

// Must see each thread's chunks in order. Not thread-safe.
class thread_memory {
 public:
  // Nothing says when a thread ends. Its settings are kept until this many other warps, or up to
  // twice as many, have used theirs.
  explicit thread_memory(size_t warps_kept = 128 << 10) : warps_kept_(warps_kept) {}

  // Whether any thread has changed its settings. Until then, only messages that do so matter here.
  [[nodiscard]] bool has_settings() const { return !recent_.empty(); }

  // Applies a message that some lanes have sent. `before` gains the states that they had, but for
  // those that had the default one.
  void use_stream(const origin& block, uint32_t first_thread, lane_mask lanes,
                  const stream_use& use, std::vector<lanes_in_state>& before);

  // For any chunk of one lane. It has at least a label. The result is valid until the next call.
  std::optional<whole_message> accept(const origin& block, uint32_t first_thread, uint32_t lane,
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
  // The lanes of a warp mostly have one state.
  struct warp_states {
    lanes_in_state first;
    std::vector<lanes_in_state> others;
  };
  using state_map = tsl::robin_map<key, warp_states, key_hash>;

  warp_states* find_states(const key& warp, bool adds);

  size_t warps_kept_;
  tsl::robin_map<key, std::vector<wire::u64>, key_hash> begun_;
  std::vector<wire::u64> joined_;
  state_map recent_;
  state_map older_;
  std::vector<lanes_in_state> changed_;
  std::vector<lanes_in_state> own_state_;
};

}  // namespace devprint
