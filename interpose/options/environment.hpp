// Options as the environment gives them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "options/options.hpp"

namespace devprint {

// Is given an option whose variable is set, the value, and what is wrong with that, if anything.
using variable_observer =
    std::function<void(const option&, std::string_view, const std::optional<std::string>&)>;

// A bad value leaves the default.
options read_environment(const variable_observer& observe);

}  // namespace devprint
