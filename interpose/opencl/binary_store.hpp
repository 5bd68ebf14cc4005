// The user's store of tagged binaries, each filed under the untagged binary that a program saved.
// It keeps a program's own cache of binaries from bypassing the tags.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace devprint::opencl {

// The marker of every tag. It differs from store to store and not from run to run, so that stored
// binaries stay usable and the runtime's own cache still hits.
std::string_view marker();

// `tagged` is empty for a program that needs no tags.
void store_tagged(std::string_view untagged, std::string_view tagged);

std::optional<std::string> find_tagged(std::string_view untagged);

}  // namespace devprint::opencl
