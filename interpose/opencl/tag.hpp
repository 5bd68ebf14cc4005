// Tags: what a rewritten printf writes before its own text, and how the host finds them again.
//
// A tag is a marker, the work-group in hex, '.', the work-item within it in hex, and ';'. It leads
// its call, where a bad conversion in the user's format cannot cut it off. Where a runtime can
// drop calls unseen, a ':' and a serial number come before the ';'.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace devprint::opencl {

struct tag {
  uint64_t group = 0;
  uint16_t item = 0;
  uint64_t serial = 0;  // a nonzero id of the module, over the count of its earlier calls
};

constexpr char marker_lead = '\x1e';

// The lead and four letters that depend on `seed`.
std::string make_marker(std::string_view seed);

// What follows the marker in a format. Its arguments are the group and the item, as uint.
constexpr std::string_view tag_conversions = "%x.%x;";

struct tag_match {
  enum class extent : uint8_t { none, part, whole };

  extent found = extent::none;  // `part`: the text ends in what could still become a tag
  size_t size = 0;
  tag value;
};

// Looks for a tag at the start of `text`.
tag_match match_tag(std::string_view text, std::string_view marker);

// Splits a stream into tags and text, wherever the stream is cut into pieces.
class tag_scanner {
 public:
  explicit tag_scanner(std::string_view marker) : marker_(marker) {}

  template <class OnText, class OnTag>
  void feed(std::string_view piece, OnText on_text, OnTag on_tag) {
    std::string joined;
    if (!undecided_.empty()) {
      joined.swap(undecided_);
      piece = joined.append(piece);
    }
    for (size_t from = 0; !piece.empty();) {
      const size_t lead = piece.find(marker_lead, from);
      if (lead == std::string_view::npos) return on_text(piece);
      const tag_match match = match_tag(piece.substr(lead), marker_);
      from = lead + 1;
      if (match.found == tag_match::extent::none) continue;
      if (lead != 0) on_text(piece.substr(0, lead));
      if (match.found == tag_match::extent::part) {
        undecided_ = piece.substr(lead);
        return;
      }
      on_tag(match.value);
      piece.remove_prefix(lead + match.size);
      from = 0;
    }
  }

  // Ends the stream. Returns the text that was kept back because it began like a marker. With a
  // whole marker, it is a tag that was cut short, and is dropped.
  std::string finish();

 private:
  std::string_view marker_;
  std::string undecided_;
};

}  // namespace devprint::opencl
