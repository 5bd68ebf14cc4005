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
constexpr std::array<std::string_view, 7> names = {"{rank}", "{host}",  "{pid}",   "{device}",
                                                   "{time}", "{block}", "{thread}"};
constexpr std::array<std::string_view, 6> axis_names = {"{block.x}",  "{block.y}",  "{block.z}",
                                                        "{thread.x}", "{thread.y}", "{thread.z}"};

pattern::part part_for(std::string before, std::string_view name) {
  if (const auto* const found = std::ranges::find(names, name); found != names.end())
    return {std::move(before), static_cast<pattern::field>(found - names.begin())};
  if (const auto* const found = std::ranges::find(axis_names, name); found != axis_names.end()) {
    const auto index = static_cast<size_t>(found - axis_names.begin());
    return {std::move(before), index < 3 ? pattern::field::block : pattern::field::thread,
            index % 3};
  }
  throw std::invalid_argument(fmt::format(
      "'{}' is not one of {}, an axis such as {{block.x}}, or a doubled brace that stands for one",
      name, fmt::join(names, ", ")));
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

}  // namespace devprint
