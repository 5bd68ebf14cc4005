// Reads the tags that the device headers send through printf (see wire_tag.hpp).
#pragma once

#include <devprint/wire_tag.hpp>

#include <array>
#include <optional>
#include <span>
#include <string_view>

namespace devprint::hip {

struct tagged_chunk {
  std::array<wire::u64, wire::place_words + wire::chunk_words> words;
  size_t size;

  [[nodiscard]] wire::place place() const {
    return {words[0], words[1], words[2], words[3], words[4]};
  }
  [[nodiscard]] std::span<const wire::u64> chunk() const {
    return std::span(words).first(size).subspan(wire::place_words);
  }
};

inline bool is_earlier_tag(std::string_view text) {
  constexpr std::string_view marker = DEVPRINT_TAG_FAMILY "1";
  return text.starts_with(marker) && text.size() > marker.size();
}

// Nothing if `text` is not a tag.
inline std::optional<tagged_chunk> read_tag(std::string_view text) {
  constexpr std::string_view marker = DEVPRINT_TAG_MARKER;
  if (!text.starts_with(marker)) return std::nullopt;
  text.remove_prefix(marker.size());
  tagged_chunk found{{}, text.size() / wire::tag_word_bytes};
  if (found.size <= wire::place_words || found.size > found.words.size() ||
      text.size() % wire::tag_word_bytes != 0)
    return std::nullopt;
  for (size_t at = 0; at < text.size(); ++at)
    found.words[at / wire::tag_word_bytes] |= static_cast<wire::u64>(text[at] & 0x7F)
                                              << (7 * (at % wire::tag_word_bytes));
  return found;
}

}  // namespace devprint::hip
