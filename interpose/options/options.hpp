// Every option: each is a flag of `devprint run`, an environment variable and a keyword of Python's
// devprint.configure().
#pragma once

#include <devprint/wire.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "options/pattern.hpp"

namespace devprint {

enum class grouping_mode : uint8_t { thread, arrival };
enum class graft_mode : uint8_t { automatic, always, never };
enum class line_format : uint8_t { text, jsonl };
enum class destination : uint8_t { own_stream, standard_error, file };

// NOLINTBEGIN(readability-redundant-member-init): g++ wants them for designated initializers
struct options {
  grouping_mode grouping = grouping_mode::thread;
  graft_mode graft = graft_mode::automatic;
  // Each source applies these, before it formats.
  wire::index_filter blocks{};
  wire::index_filter threads{};
  wire::level level = wire::level::trace;
  // The presenter applies these.
  pattern prefix{};
  bool dedupe = false;
  std::optional<uint64_t> max_lines{};
  destination output = destination::own_stream;
  pattern path{};
  line_format format = line_format::text;
  bool stats = false;

  [[nodiscard]] bool filters() const { return !blocks.accepts_all() || !threads.accepts_all(); }
  // Whether it matters who printed a line, even if one call printed all of it.
  [[nodiscard]] bool names_threads() const {
    return filters() || format == line_format::jsonl || prefix.names_threads() ||
           path.names_threads();
  }
};
// NOLINTEND(readability-redundant-member-init)

struct option {
  std::string_view name;
  // Its choices as "a|b", in the order of their enum with the default first, or a word in capitals
  // that stands for its value. Empty for a switch.
  std::string_view values;
  std::string_view help;
  // Throws std::invalid_argument.
  void (*parse)(const option& self, std::string_view value, options& target);

  // DEVPRINT_<NAME>
  [[nodiscard]] std::string variable() const;

  // Returns what is wrong with `value`, if anything. Choices and numbers ignore letter case and
  // surrounding space.
  std::optional<std::string> apply(std::string_view value, options& target) const;
};

std::span<const option> all_options();

// Read from the environment on first use. A bad value gets a notice and leaves the default.
// Thread-safe and cheap. The result never changes or dies: other options have another address.
const options& current_options();

// Makes the current options those of the environment, overridden by `values`, whose names have '_'
// for '-'. Throws std::invalid_argument, and then has changed nothing.
void override_options(const std::map<std::string, std::string>& values);

}  // namespace devprint
