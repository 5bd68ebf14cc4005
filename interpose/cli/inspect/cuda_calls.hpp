// Reads the calls in CUDA code.
#pragma once

#include "cli/inspect/call_graph.hpp"
#include "cuda/graft/elf_file.hpp"

namespace devprint::inspect {

struct cuda_outline {
  call_graph calls;
  bool uses_headers = false;  // devprint's own, whose calls need no graft
  std::string architecture;   // as PTX names it
};

cuda_outline outline_cubin(const cuda::elf_file& cubin);
cuda_outline outline_ptx(std::string_view ptx);

}  // namespace devprint::inspect
