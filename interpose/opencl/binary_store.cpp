#include "opencl/binary_store.hpp"

#include <fmt/format.h>

#include "opencl/tag.hpp"
#include "support/file_cache.hpp"
#include "support/stable_hash.hpp"

namespace devprint::opencl {
namespace {

// Stored binaries keep their tags, so a change to the tags must change this.
constexpr std::string_view tag_version = "3";

std::string name_pattern() {
  std::string text = "[G-Zg-z][G-Zg-z][G-Zg-z][G-Zg-z]-";
  for (int digit = 0; digit < 16; ++digit) text += "[0-9a-f]";
  return text + "-[0-9]";
}

struct store {
  file_cache files{cache_folder("opencl"), name_pattern()};
  std::string marker = make_marker(files.folder().native() + std::string(tag_version));

  [[nodiscard]] std::string name_for(std::string_view untagged) const {
    return fmt::format("{}-{:016x}-{}", marker.substr(1), stable_hash(untagged), untagged.size());
  }
};

// Never destroyed: kernels print during exit.
store& the_store() {
  static auto* const instance = new store;
  return *instance;
}

}  // namespace

std::string_view marker() { return the_store().marker; }

void store_tagged(std::string_view untagged, std::string_view tagged) {
  file_cache& files = the_store().files;
  if (files.store(the_store().name_for(untagged), tagged)) return;
  throw std::runtime_error(
      fmt::format("cannot write to '{}', so lines may interleave when a saved OpenCL binary is run",
                  files.folder().empty() ? "$HOME/.cache" : files.folder().native()));
}

std::optional<std::string> find_tagged(std::string_view untagged) {
  return the_store().files.find(the_store().name_for(untagged));
}

}  // namespace devprint::opencl
