#include "output/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "output/notice.hpp"

namespace devprint {
namespace {

constexpr std::array<std::string_view, 2> grouping_choices = {"thread", "arrival"};
constexpr std::array<std::string_view, 3> graft_choices = {"auto", "always", "never"};

constexpr std::array table = {
    option{"grouping", "Join each thread's calls into whole lines, or write calls as they arrive",
           grouping_choices,
           [](options& target, size_t choice) {
             target.grouping = static_cast<grouping_mode>(choice);
           }},
    option{"graft",
           "Replace printf in CUDA machine code on tested architectures, on all, or nowhere",
           graft_choices,
           [](options& target, size_t choice) { target.graft = static_cast<graft_mode>(choice); }},
};

// Not std::toupper, which follows the host program's locale.
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

options read_environment() {
  options result;
  for (const option& each : table) {
    const char* value = std::getenv(each.variable().c_str());  // NOLINT(concurrency-mt-unsafe)
    if (value == nullptr || trim(value).empty()) continue;
    if (const auto problem = each.apply(value, result)) {
      notice("{}: {}; using {}", each.variable(), *problem, each.choices.front());
    }
  }
  return result;
}

}  // namespace

std::string option::variable() const {
  std::string result = "DEVPRINT_";
  for (const char c : name) result += c == '-' ? '_' : upper(c);
  return result;
}

std::optional<std::string> option::apply(std::string_view value, options& target) const {
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    if (std::ranges::equal(trim(value), choices[choice], {}, upper, upper)) {
      choose(target, choice);
      return std::nullopt;
    }
  }
  return fmt::format("'{}' is not one of {}", trim(value), fmt::join(choices, ", "));
}

std::span<const option> all_options() { return table; }

const options& current_options() {
  static const options values = read_environment();
  return values;
}

}  // namespace devprint
