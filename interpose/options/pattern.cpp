#include "options/pattern.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace devprint {
namespace {

// In the order of pattern::field.
constexpr std::array<std::string_view, 4> process_fields = {"{rank}", "{host}", "{pid}", "{time}"};

pattern::part part_for(std::string before, std::string_view name) {
  if (const auto* const found = std::ranges::find(process_fields, name);
      found != process_fields.end())
    return {std::move(before), static_cast<pattern::field>(found - process_fields.begin())};
  std::vector<std::string> known(process_fields.begin(), process_fields.end());
  for (const origin_field& each : origin_fields) {
    known.push_back(fmt::format("{{{}}}", each.name));
    if (name == known.back()) return {std::move(before), pattern::field::of_origin, &each};
    for (size_t axis = 0; each.has_axes && axis < pattern::all_axes; ++axis) {
      if (name == fmt::format("{{{}.{}}}", each.name, "xyz"[axis]))
        return {std::move(before), pattern::field::of_origin, &each, axis};
    }
  }
  throw std::invalid_argument(fmt::format(
      "'{}' is not one of {}, an axis such as {{block.x}}, or a doubled brace that stands for one",
      name, fmt::join(known, ", ")));
}

}  // namespace

pattern::pattern(std::string_view text) {
  std::string literal;
  while (!text.empty()) {
    if (text.starts_with("{{") || text.starts_with("}}")) {
      literal += text.front();
      text.remove_prefix(2);
    } else if (text.front() == '{' || text.front() == '}') {
      const size_t size = std::min(text.find('}'), text.size() - 1) + 1;
      parts_.push_back(part_for(std::exchange(literal, {}), text.substr(0, size)));
      text.remove_prefix(size);
    } else {
      literal += text.front();
      text.remove_prefix(1);
    }
  }
  if (!literal.empty()) parts_.push_back({literal});
}

bool pattern::has(field wanted) const {
  return std::ranges::find(parts_, wanted, &part::what) != parts_.end();
}

bool pattern::names_threads() const {
  return std::ranges::any_of(parts_, [](const part& each) {
    return each.of_origin != nullptr && each.of_origin->varies_by != origin_field::scope::device;
  });
}

}  // namespace devprint
