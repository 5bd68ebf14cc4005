#include "opencl/tag.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

namespace devprint::opencl {
namespace {

using enum tag_match::extent;

// Takes a hex number from the front of `text`, if one of the `separators` follows it.
template <class Number>
tag_match::extent take_field(std::string_view& text, std::string_view separators, Number& value) {
  if (text.empty()) return part;
  const std::string_view digits = text.substr(0, 2 * sizeof value);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error != std::errc()) return none;
  if (end == text.end()) return part;
  text = {end + 1, text.end()};
  return std::ranges::find(separators, *end) != separators.end() ? whole : none;
}

}  // namespace

std::string make_marker(std::string_view seed) {
  constexpr std::string_view letters = "GHIJKLMNOPQRSTUVWXYZghijklmnopqrstuvwxyz";
  std::string marker(1, marker_lead);
  for (size_t bits = std::hash<std::string_view>()(seed); marker.size() < 5; bits /= letters.size())
    marker += letters[bits % letters.size()];
  return marker;
}

tag_match match_tag(std::string_view text, std::string_view marker) {
  tag_match match;
  const size_t common = std::min(text.size(), marker.size());
  if (!text.starts_with(marker.substr(0, common))) return match;
  std::string_view rest = text.substr(common);
  match.found = take_field(rest, ".", match.value.group);
  if (match.found == whole) match.found = take_field(rest, ";:", match.value.item);
  if (match.found == whole && text[text.size() - rest.size() - 1] == ':')
    match.found = take_field(rest, ";", match.value.serial);
  match.size = text.size() - rest.size();
  return match;
}

std::string tag_scanner::finish() {
  if (undecided_.starts_with(marker_)) undecided_.clear();
  return std::exchange(undecided_, {});
}

}  // namespace devprint::opencl
