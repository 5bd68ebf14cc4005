// Sorts the kernels of one piece of CUDA code by what each of them calls.
#pragma once

#include <set>
#include <string>

#include "cuda/graft/elf_file.hpp"

namespace devprint::inspect {

// Kernels go by their mangled names.
struct cuda_outline {
  std::set<std::string> printing;  // known to reach printf
  std::set<std::string> calling;   // may reach it, if any function of the program does
  std::set<std::string> silent;
  bool needs_linking = false;  // so the program has functions that are not here
  bool uses_headers = false;   // devprint's own, whose calls need no graft
  std::string architecture;    // as PTX names it
};

cuda_outline outline_cubin(const cuda::elf_file& cubin);
cuda_outline outline_ptx(std::string_view ptx);

}  // namespace devprint::inspect
