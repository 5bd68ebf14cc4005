// The text of `devprint inspect`.
#pragma once

#include "cli/inspect/findings.hpp"

namespace devprint::inspect {

std::string describe(std::string_view path, const findings& found, const request& wanted);

// With '?' for each control character, as a damaged file's names may have them.
std::string printable(std::string text);

}  // namespace devprint::inspect
