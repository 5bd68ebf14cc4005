#include "opencl/tag.hpp"

#include <algorithm>
#include <array>

#include "support/stable_hash.hpp"

namespace devprint::opencl {
namespace {

using enum tag_match::extent;

constexpr char marker_lead = '\x1e';

constexpr auto digit_values = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (int8_t value = 0; const char digit : std::string_view("0123456789abcdef"))
    values[static_cast<uint8_t>(digit)] = value++;
  return values;
}();

// Reads at most `most` hex digits from `at` on, and moves `at` past them.
uint64_t read_digits(std::string_view text, size_t& at, size_t most) {
  uint64_t value = 0;
  for (const size_t end = std::min(at + most, text.size()); at < end; ++at) {
    const int8_t digit = digit_values[static_cast<uint8_t>(text[at])];
    if (digit < 0) break;
    value = value << 4 | static_cast<uint8_t>(digit);
  }
  return value;
}

// Reads a number and the `separator` that ends it.
template <class Number>
tag_match::extent read_field(std::string_view text, size_t& at, char separator, Number& value) {
  const size_t start = at;
  value = static_cast<Number>(read_digits(text, at, 2 * sizeof value));
  if (at == text.size()) return part;
  if (at == start || text[at] != separator) return none;
  ++at;
  return whole;
}

}  // namespace

std::string make_marker(std::string_view seed) {
  constexpr std::string_view letters = "GHIJKLMNOPQRSTUVWXYZghijklmnopqrstuvwxyz";
  std::string marker(1, marker_lead);
  for (uint64_t bits = stable_hash(seed); marker.size() < 5; bits /= letters.size())
    marker += letters[bits % letters.size()];
  return marker;
}

tag_match match_tag(std::string_view text, std::string_view marker) {
  tag_match match;
  size_t& at = match.size;
  for (; at < std::min(text.size(), marker.size()); ++at) {
    if (text[at] != marker[at]) return match;
  }
  match.found = read_field(text, at, '.', match.value.group);
  if (match.found == whole) match.found = read_field(text, at, ';', match.value.item);
  return match;
}

std::string_view without_cut_tag(std::string_view text, std::string_view marker) {
  const size_t lead = text.rfind(marker_lead);
  const bool is_cut =
      lead != std::string_view::npos && match_tag(text.substr(lead), marker).found == part;
  return is_cut ? text.substr(0, lead) : text;
}

}  // namespace devprint::opencl
