// The graft's few changes to instructions. None moves an instruction, so every offset stays right.
#pragma once

#include "cuda/graft/elf_file.hpp"

namespace devprint::cuda {

// 90 for sm_90.
unsigned cubin_architecture(const elf_file& cubin);

// Keeps the lanes that run a function from yielding to the rest of their warp, which would then run
// on without them. A yield that follows a sleep is meant, and stays.
void remove_yields(elf_file& cubin, const Elf64_Sym& function);

// Makes a thread wait about a millisecond before it traps. The driver's printf is slow enough to
// let other threads report too before the first one ends the kernel.
void delay_traps(elf_file& cubin);

// For the steps of writer.cu: makes one follow the `jump` that it returns, and gives it the
// register that stack_end() stands for.
void follow_jumps(elf_file& writer, const Elf64_Sym& function);

}  // namespace devprint::cuda
