// The graft for machine code.
#pragma once

#include <optional>
#include <string>

#include "cuda/graft/machine_code.hpp"

namespace devprint::cuda {

bool cubin_prints(const elf_file& cubin);

// Whether a cubin that begins with these bytes can print, if they are enough to tell.
std::optional<bool> cubin_start_prints(std::string_view start);

// Links the writer into a cubin that prints, in place of the driver's vprintf. Throws refusal.
std::string graft_cubin(elf_file cubin, bool delays_traps);

}  // namespace devprint::cuda
