// The names of the log levels, as a log line and JSON Lines spell them.
#pragma once

#include <array>
#include <string_view>

namespace devprint {

// In the order of wire::level.
constexpr std::array<std::string_view, 5> level_names = {"trace", "debug", "info", "warn", "error"};

}  // namespace devprint
