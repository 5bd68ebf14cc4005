// Channels' values in arrival order. They travel in bulk, as records do.
#pragma once

#include <devprint/wire_message.hpp>

#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "host/text_buffer.hpp"

namespace devprint {

struct channel_id {
  std::array<char, wire::channel_name_words * sizeof(wire::u64)> name{};  // padded with zeros
  size_t value_size = 0;

  [[nodiscard]] std::string_view name_text() const {
    return {name.data(), strnlen(name.data(), name.size())};
  }
  auto operator<=>(const channel_id&) const = default;
};

class value_list {
 public:
  // `words` are a name and a value.
  void add(std::span<const wire::u64> words, size_t value_size) {
    constexpr size_t name_bytes = sizeof(channel_id::name);
    if (value_size == 0 || words.size_bytes() < name_bytes + value_size) return;
    if (runs_.empty() || runs_.back().channel.value_size != value_size ||
        std::memcmp(runs_.back().channel.name.data(), words.data(), name_bytes) != 0) {
      run& next = runs_.emplace_back(run{{{}, value_size}, 0});
      std::memcpy(next.channel.name.data(), words.data(), name_bytes);
    }
    std::memcpy(extend(bytes_, value_size), &words[wire::channel_name_words], value_size);
    runs_.back().end = bytes_.size();
  }

  [[nodiscard]] bool empty() const { return runs_.empty(); }

  void clear() {
    constexpr size_t kept_capacity = 4 << 20;
    if (bytes_.capacity() > kept_capacity) bytes_ = text_buffer();
    bytes_.clear();
    runs_.clear();
  }

  // Calls use(channel_id, bytes) for each run of one channel's values.
  template <class Use>
  void visit(Use use) const {
    size_t begin = 0;
    for (const run& each : runs_) {
      use(each.channel, view(bytes_).substr(begin, each.end - begin));
      begin = each.end;
    }
  }

 private:
  struct run {
    channel_id channel;
    size_t end;
  };

  text_buffer bytes_;
  std::vector<run> runs_;
};

}  // namespace devprint
