// The graft for machine code.
#pragma once

#include <string>

#include "cuda/graft/elf_file.hpp"

namespace devprint::cuda {

// 90 for sm_90.
unsigned cubin_architecture(const elf_file& cubin);

bool cubin_prints(const elf_file& cubin);

// Links the writer into a cubin that prints, in place of the driver's vprintf. Throws refusal.
std::string graft_cubin(elf_file cubin);

}  // namespace devprint::cuda
