// Tags: what a rewritten printf writes before its own text, and how the host finds them again.
//
// A tag is a marker, the work-group in hex, '.', the work-item within it in hex, and ';'. It leads
// its call, where a bad conversion in the user's format cannot cut it off.
//
// A GPU's tag has more to say, and its driver pays for each conversion and for the text between
// two. So it is a marker, ':', and two words of 16 hex digits: the launch over the group, and the
// item over the serial number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace devprint::opencl {

struct tag {
  uint32_t group = 0;
  uint16_t item = 0;
  uint32_t launch = 0;  // a GPU's
  uint64_t serial = 0;  // a GPU's: a nonzero id of the module, over the count of its earlier calls
};

constexpr int serial_bits = 52;

constexpr char marker_lead = '\x1e';

// The lead and four letters that depend on `seed`.
std::string make_marker(std::string_view seed);

// What follows the marker in a format. Its arguments are the group and the item, as uint.
constexpr std::string_view tag_conversions = "%x.%x;";
// Likewise for a GPU. Its arguments are ulong.
constexpr std::string_view gpu_tag_conversions = ":%016lx%016lx";

struct tag_match {
  enum class extent : uint8_t { none, part, whole };

  extent found = extent::none;  // `part`: the text ends in what could still become a tag
  size_t size = 0;
  tag value;
};

// Looks for a tag at the start of `text`.
tag_match match_tag(std::string_view text, std::string_view marker);

// For text that a full buffer has cut short, where the start of a marker is taken for one.
std::string_view without_cut_tag(std::string_view text, std::string_view marker);

// Splits a stream into tags and text, wherever the stream is cut into pieces.
class tag_scanner {
 public:
  explicit tag_scanner(std::string_view marker) : marker_(marker) {}

  template <class OnText, class OnTag>
  void feed(std::string_view piece, OnText on_text, OnTag on_tag) {
    if (!undecided_.empty()) {
      joined_.swap(undecided_);
      undecided_.clear();
      piece = joined_.append(piece);
    }
    for (size_t from = 0; !piece.empty();) {
      const size_t lead = find_lead(piece, from);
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
  // Between two tags there is often one character, which is not worth a call to memchr.
  static size_t find_lead(std::string_view text, size_t from) {
    for (const size_t near = std::min(from + 2, text.size()); from < near; ++from) {
      if (text[from] == marker_lead) return from;
    }
    return from < text.size() ? text.find(marker_lead, from) : std::string_view::npos;
  }

  std::string_view marker_;
  std::string undecided_;
  std::string joined_;  // kept for its capacity
};

}  // namespace devprint::opencl
