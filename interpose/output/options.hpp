// Every option: each is a flag of `devprint run` and an environment variable.
#pragma once

#include <devprint/wire.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace devprint {

enum class grouping_mode : uint8_t { thread, arrival };
enum class graft_mode : uint8_t { automatic, always, never };

struct options {
  grouping_mode grouping = grouping_mode::thread;
  graft_mode graft = graft_mode::automatic;
  // Each source applies these, before it formats.
  wire::index_filter blocks;
  wire::index_filter threads;
  wire::level level = wire::level::trace;
};

struct option {
  std::string_view name;
  std::string_view help;
  std::span<const std::string_view> choices;  // in the order of the enum; the first is the default
  void (*choose)(options&, size_t choice);

  // DEVPRINT_<NAME>
  [[nodiscard]] std::string variable() const;

  // Ignores letter case and surrounding space. Returns what is wrong with `value`, if anything.
  std::optional<std::string> apply(std::string_view value, options& target) const;
};

std::span<const option> all_options();

// Read from the environment on first use. A bad value gets a notice and leaves the default.
const options& current_options();

}  // namespace devprint
