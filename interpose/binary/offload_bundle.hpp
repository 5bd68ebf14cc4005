// Offload bundles: clang's container for a module's code objects, as in .hip_fatbin.
#pragma once

#include <functional>
#include <string_view>

namespace devprint {

// Also the start of the name of an object file's section that holds one entry.
constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";

bool is_bundle(std::string_view bytes);

using bundle_visitor = std::function<void(std::string_view id, std::string_view code)>;

// Visits each entry of the bundle, plain or compressed, that `bytes` begin with. Returns its size.
size_t read_bundle(std::string_view bytes, const bundle_visitor& visit);

}  // namespace devprint
