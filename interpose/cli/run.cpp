// NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread
#include "cli/run.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace devprint::cli {
namespace {

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

void add_to_list(const char* name, const std::string& item) {
  const char* const value = std::getenv(name);
  const std::string list = value != nullptr ? value : "";
  if ((":" + list + ":").find(":" + item + ":") != std::string::npos) return;
  set_variable(name, list.empty() ? item : list + ":" + item);
}

// Last, since some preloads, such as libasan, have to be first.
void preload() {
  const std::string path = beside_executable("../lib/" DEVPRINT_LIBRARY);
  if (access(path.c_str(), F_OK) != 0) throw std::runtime_error(path + " is missing");
  if (path.find_first_of(":;") != std::string::npos)
    throw std::runtime_error("the loader cannot preload from a path with ':' or ';' in it: " +
                             path);
  // LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not.
  const bool has_space = path.find(' ') != std::string::npos;
  if (has_space) add_to_list("LD_LIBRARY_PATH", folder_of(path));
  add_to_list("LD_PRELOAD", has_space ? DEVPRINT_LIBRARY : path);
  // A program linked with ASan refuses to start under any preload, unless told that it is safe.
  add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace

void set_variable(const std::string& name, const std::string& value) {
  if (setenv(name.c_str(), value.c_str(), 1) != 0)
    throw std::system_error(errno, std::generic_category(), name);
}

std::string this_executable() {
  constexpr const char* link = "/proc/self/exe";
  std::array<char, PATH_MAX> path{};
  const ssize_t size = readlink(link, path.data(), path.size());
  if (size < 0) throw std::system_error(errno, std::generic_category(), link);
  return {path.data(), static_cast<size_t>(size)};
}

std::string beside_executable(std::string_view relative) {
  constexpr std::string_view up = "../";
  std::string folder = folder_of(this_executable());
  for (; relative.starts_with(up); relative.remove_prefix(up.size())) folder = folder_of(folder);
  return folder.append("/").append(relative);
}

int run(char** command) {
  preload();
  execvp(command[0], command);
  const int error = errno;
  std::fprintf(stderr, "devprint: cannot run '%s': %s\n", command[0], std::strerror(error));
  return error == ENOENT ? not_found : cannot_execute;
}

void hand_over(std::string_view relative, char** arguments) {
  const std::string path = beside_executable(relative);
  execv(path.c_str(), arguments);
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot run " + path);
}

int report_errors(int (*main)(int, char**), int count, char** arguments) {
  try {
    return main(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "devprint: %s\n", error.what());
    return usage_error;
  }
}

}  // namespace devprint::cli
// NOLINTEND(concurrency-mt-unsafe)
