// Finds the HIP kernels that print, and in which of ROCm's two modes.
#pragma once

#include "cli/inspect/findings.hpp"

namespace devprint::inspect {

// `id` is that of the code's entry in an offload bundle, if it has one.
void read_amd_code(std::string_view id, std::string_view code, findings& found);

}  // namespace devprint::inspect
