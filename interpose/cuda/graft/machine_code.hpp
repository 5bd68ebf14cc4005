// The graft's few changes to instructions. None moves an instruction, so every offset stays right.
#pragma once

#include "cuda/graft/elf_file.hpp"

namespace devprint::cuda {

// 90 for sm_90.
unsigned cubin_architecture(const elf_file& cubin);

// Keeps the lanes that run a function from yielding to the rest of their warp, which would then run
// on without them. A yield that follows a sleep is meant, and stays.
void remove_yields(elf_file& cubin, const Elf64_Sym& function);

// Adds `code` to the end of a section, and turns the section's traps into branches to it. Returns
// its offset, or nothing if there is no trap.
std::optional<size_t> divert_traps(elf_file& cubin, size_t section, std::string_view code);

// For the steps of writer.cu: makes one follow the `jump` that it returns, and gives it the
// register that stack_end() stands for.
void follow_jumps(elf_file& writer, const Elf64_Sym& function);

}  // namespace devprint::cuda
