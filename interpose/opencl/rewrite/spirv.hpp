// Tags the printf calls in SPIR-V.
//
// Each call gets a tagged copy of its format and two more arguments. The format itself stays, as
// other code may use it.
#pragma once

#include <string>
#include <string_view>

#include "opencl/rewrite/survey.hpp"

namespace devprint::opencl {

struct tagged_spirv {
  survey found;
  std::string bytes;  // empty if the module does not print, or there is an obstacle
};

// Accepts any bytes.
tagged_spirv tag_spirv(std::string_view bytes, std::string_view marker);

}  // namespace devprint::opencl
