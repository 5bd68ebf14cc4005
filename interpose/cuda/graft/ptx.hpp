// What the graft needs to know of PTX, which it has compiled and then treats as machine code.
#pragma once

#include <string_view>

namespace devprint::cuda {

bool ptx_prints(std::string_view ptx);

// The "a" of ".target sm_90a", or the "f" of "sm_100f". Most targets have none.
std::string_view ptx_target_suffix(std::string_view ptx);

}  // namespace devprint::cuda
