// Finds the device code in a file of any kind.
#pragma once

#include "cli/inspect/findings.hpp"

namespace devprint::inspect {

// Whatever is wrong with the bytes is among the result's errors.
findings examine(std::string_view file, const request& wanted);

}  // namespace devprint::inspect
