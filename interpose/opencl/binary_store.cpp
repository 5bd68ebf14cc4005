#include "opencl/binary_store.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

#include "opencl/files.hpp"
#include "opencl/tag.hpp"

namespace devprint::opencl {
namespace {

namespace fs = std::filesystem;

// Empty for a user without a home.
fs::path find_folder() {
  const auto variable = [](const char* name) {
    const char* const value = secure_getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path cache = variable("XDG_CACHE_HOME"); cache.is_absolute())
    return cache / "devprint/opencl";
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache/devprint/opencl" : fs::path();
}

struct store {
  fs::path folder = find_folder();
  std::string marker = make_marker(folder.native());

  [[nodiscard]] fs::path file_for(std::string_view untagged) const {
    return folder / fmt::format("{}-{:016x}-{}", marker.substr(1),
                                std::hash<std::string_view>()(untagged), untagged.size());
  }
};

// Never destroyed: kernels print during exit.
const store& the_store() {
  static const auto* const instance = new store;
  return *instance;
}

}  // namespace

std::string_view marker() { return the_store().marker; }

void store_tagged(std::string_view untagged, std::string_view tagged) {
  const fs::path& folder = the_store().folder;
  const fs::path file = the_store().file_for(untagged);
  const fs::path partial = fmt::format("{}.{}", file.native(), gettid());
  std::error_code error = std::make_error_code(std::errc::io_error);
  if (!folder.empty()) {
    std::error_code ignored;  // the write fails in turn
    fs::create_directories(folder, ignored);
    fs::permissions(folder, fs::perms::owner_all, ignored);
    if (std::ofstream(partial, std::ios::binary) << tagged << std::flush)
      fs::rename(partial, file, error);
    fs::remove(partial, ignored);
  }
  if (error) {
    throw std::runtime_error(fmt::format(
        "cannot write to '{}', so lines may interleave when a saved OpenCL binary is run",
        folder.empty() ? "$HOME/.cache" : folder.native()));
  }
}

std::optional<std::string> find_tagged(std::string_view untagged) {
  const fs::path file = the_store().file_for(untagged);
  std::error_code ignored;
  if (the_store().folder.empty() || !fs::is_regular_file(file, ignored)) return std::nullopt;
  return read_file(file);
}

}  // namespace devprint::opencl
