#include "options/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "options/environment.hpp"
#include "support/notice.hpp"

namespace devprint {
namespace {

// Not std::toupper, which follows the host program's locale.
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

bool is_word(std::string_view value, std::string_view word) {
  return std::ranges::equal(trim(value), word, {}, upper, upper);
}

[[noreturn]] void reject(std::string_view value, std::string_view allowed) {
  throw std::invalid_argument(fmt::format("'{}' is not {}", trim(value), allowed));
}

size_t index_of_choice(std::string_view value, std::string_view choices) {
  const auto words = split(choices, '|');
  const auto found = std::ranges::find_if(words, std::bind_front(is_word, value));
  if (found == words.end()) reject(value, fmt::format("one of {}", fmt::join(words, ", ")));
  return static_cast<size_t>(found - words.begin());
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  text = trim(text);
  Number result = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), result);
  return error == std::errc() && end == text.end() ? std::optional(result) : std::nullopt;
}

template <auto Member>
void parse_choice(const option& self, std::string_view value, options& target) {
  using type = std::remove_reference_t<decltype(target.*Member)>;
  target.*Member = static_cast<type>(index_of_choice(value, self.values));
}

template <auto Member>
void parse_switch(const option& /*self*/, std::string_view value, options& target) {
  target.*Member = index_of_choice(value, "0|1|false|true|no|yes|off|on") % 2 == 1;
}

template <auto Member>
void parse_filter(const option& /*self*/, std::string_view value, options& target) {
  constexpr std::string_view allowed =
      "an index such as 5, a rising range such as 0-3, or up to three coordinates such as 1,0-3,*";
  const auto axes = split(value, ',');
  if (axes.empty() || axes.size() > 3) reject(value, allowed);
  wire::index_filter filter;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (trim(axes[axis]) == "*") continue;
    const size_t dash = axes[axis].find('-');
    const auto first = number_in<wire::u32>(axes[axis].substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : number_in<wire::u32>(axes[axis].substr(dash + 1));
    if (!first || !last || *first > *last) reject(value, allowed);
    filter.first[axis] = *first;
    filter.last[axis] = *last;
    filter.is_linear = axes.size() == 1 ? 1 : 0;
  }
  target.*Member = filter;
}

void parse_prefix(const option& /*self*/, std::string_view value, options& target) {
  target.prefix = pattern(value);
}

void parse_max_lines(const option& /*self*/, std::string_view value, options& target) {
  const auto limit = number_in<uint64_t>(value);
  if (!limit && !is_word(value, "all")) reject(value, "a whole number from 0 up, or all");
  target.max_lines = limit;
}

void parse_output(const option& /*self*/, std::string_view value, options& target) {
  if (trim(value).empty()) reject(value, "stdout, stderr or a path");
  const bool is_path = !is_word(value, "stdout") && !is_word(value, "stderr");
  target.path = is_path ? pattern(value) : pattern();
  target.output = is_word(value, "stderr") ? destination::standard_error : destination::own_stream;
  if (is_path) target.output = destination::file;
}

constexpr std::array table = {
    option{"prefix", "TEXT",
           "Begin each line with this; it may have {rank}, {host}, {pid}, {device}, {block}, "
           "{thread} and {time}",
           parse_prefix},
    option{"block", "INDEX", "Show only these blocks, such as 0, 0-3 or 1,0,*",
           parse_filter<&options::blocks>},
    option{"thread", "INDEX", "Show only these threads of each block",
           parse_filter<&options::threads>},
    option{"level", "trace|debug|info|warn|error", "Show only log lines of this level or above",
           parse_choice<&options::level>},
    option{"dedupe", "", "Fold a launch's repeated lines into one with a count",
           parse_switch<&options::dedupe>},
    option{"max-lines", "COUNT", "Show this many lines, and count the rest", parse_max_lines},
    option{"output", "PATH",
           "Write device text to stderr, or append it to a file; the path may have the fields of "
           "--prefix",
           parse_output},
    option{"format", "text|jsonl", "Write plain lines, or JSON objects with each line's origin",
           parse_choice<&options::format>},
    option{"stats", "", "At exit, report lines, bytes, stalls and which modules were grafted",
           parse_switch<&options::stats>},
    option{"grouping", "thread|arrival",
           "Join each thread's calls into whole lines, or write calls as they arrive",
           parse_choice<&options::grouping>},
    option{"graft", "auto|always|never",
           "Replace printf in CUDA machine code on tested architectures, on all, or nowhere",
           parse_choice<&options::graft>},
};

std::string keyword_of(const option& each) {
  std::string keyword(each.name);
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

void warn_if_bad(const option& each, std::string_view /*value*/,
                 const std::optional<std::string>& problem) {
  if (!problem) return;
  const auto choices = split(each.values, '|');
  notice("{}: {}; using {}", each.variable(), *problem,
         choices.size() > 1 ? choices.front() : "the default");
}

// Never destroyed: options are read during exit.
struct store {
  const options from_environment = read_environment(warn_if_bad);
  std::atomic<const options*> current = &from_environment;
  std::mutex mutex;
  // A loop that switches between a few sets of options adds no more than those.
  std::map<std::map<std::string, std::string>, options> overridden;
};

store& the_store() {
  static auto* const instance = new store;
  return *instance;
}

}  // namespace

std::string option::variable() const {
  std::string result = "DEVPRINT_";
  std::ranges::transform(keyword_of(*this), std::back_inserter(result), upper);
  return result;
}

std::optional<std::string> option::apply(std::string_view value, options& target) const {
  try {
    parse(*this, value, target);
    return std::nullopt;
  } catch (const std::invalid_argument& problem) {
    return problem.what();
  }
}

options read_environment(const variable_observer& observe) {
  options result;
  for (const option& each : table) {
    const char* value = std::getenv(each.variable().c_str());  // NOLINT(concurrency-mt-unsafe)
    if (value == nullptr || *value == '\0' || (trim(value).empty() && each.parse != parse_prefix))
      continue;
    observe(each, value, each.apply(value, result));
  }
  return result;
}

std::span<const option> all_options() { return table; }

const options& current_options() { return *the_store().current.load(std::memory_order_acquire); }

void override_options(const std::map<std::string, std::string>& values) {
  store& all = the_store();
  options result = all.from_environment;
  for (const auto& [keyword, value] : values) {
    const auto* const found = std::ranges::find(table, keyword, keyword_of);
    if (found == table.end()) {
      std::vector<std::string> keywords;
      std::ranges::transform(table, std::back_inserter(keywords), keyword_of);
      reject(keyword, fmt::format("one of the options {}", fmt::join(keywords, ", ")));
    }
    if (const auto problem = found->apply(value, result))
      throw std::invalid_argument(fmt::format("{}: {}", keyword, *problem));
  }
  const std::lock_guard lock(all.mutex);
  all.current = &all.overridden.try_emplace(values, std::move(result)).first->second;
}

}  // namespace devprint
