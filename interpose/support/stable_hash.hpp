// A hash for what outlives the process. Unlike std::hash, it is the same in every build.
#pragma once

#include <cstdint>
#include <string_view>

namespace devprint {

uint64_t stable_hash(std::string_view bytes);

}  // namespace devprint
