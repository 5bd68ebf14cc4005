// NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread
#include "cli/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace devprint::cli {
namespace {

namespace fs = std::filesystem;

fs::path find_library() {
  const fs::path library =
      (fs::read_symlink("/proc/self/exe").parent_path() / DEVPRINT_LIBRARY_FROM_BIN)
          .lexically_normal();
  if (!fs::exists(library))
    throw std::runtime_error(fmt::format("{} is missing", library.string()));
  return library;
}

void add_to_list(const char* name, const std::string& item) {
  const char* const value = std::getenv(name);
  const std::string list = value != nullptr ? value : "";
  if ((":" + list + ":").find(":" + item + ":") != std::string::npos) return;
  set_variable(name, list.empty() ? item : list + ":" + item);
}

// Last, since some preloads, such as libasan, have to be first.
void preload(const fs::path& library) {
  const std::string path = library.string();
  if (path.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("the loader cannot preload from a path with ':' or ';' in it: {}", path));
  }
  // LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
  const bool has_space = path.find(' ') != std::string::npos;
  if (has_space) add_to_list("LD_LIBRARY_PATH", library.parent_path().string());
  add_to_list("LD_PRELOAD", has_space ? library.filename().string() : path);
  // A program linked with ASan refuses to start under any preload, unless told that it is safe.
  add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace

void set_variable(const std::string& name, const std::string& value) {
  if (setenv(name.c_str(), value.c_str(), 1) != 0)
    throw std::system_error(errno, std::generic_category(), name);
}

int run(char** command) {
  preload(find_library());
  execvp(command[0], command);
  const int error = errno;
  fmt::print(stderr, "devprint: cannot run '{}': {}\n", command[0],
             std::generic_category().message(error));
  return error == ENOENT ? not_found : cannot_execute;
}

}  // namespace devprint::cli
// NOLINTEND(concurrency-mt-unsafe)
