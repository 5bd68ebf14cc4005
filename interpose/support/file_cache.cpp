#include "support/file_cache.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <vector>

#include "support/read_file.hpp"

namespace devprint {
namespace {

namespace fs = std::filesystem;

uintmax_t size_on_disk(uintmax_t size) {
  constexpr uintmax_t block = 4096;
  return (size / block + 1) * block;
}

}  // namespace

fs::path cache_folder(std::string_view name) {
  const auto variable = [](const char* wanted) {
    const char* const value = secure_getenv(wanted);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path cache = variable("XDG_CACHE_HOME"); cache.is_absolute())
    return cache / "devprint" / name;
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache/devprint" / name : fs::path();
}

bool file_cache::store(const std::string& name, std::string_view bytes) {
  if (folder_.empty()) return false;
  const fs::path partial = folder_ / (name + "." + std::to_string(gettid()));
  std::error_code error = std::make_error_code(std::errc::io_error);
  std::error_code ignored;  // the write fails in turn
  fs::create_directories(folder_, ignored);
  fs::permissions(folder_, fs::perms::owner_all, ignored);
  if (std::ofstream(partial, std::ios::binary) << bytes << std::flush)
    fs::rename(partial, folder_ / name, error);
  fs::remove(partial, ignored);
  if (error) return false;

  // Reading the folder is slow, so a process does it for its first file and then seldom.
  added_since_trim_ += size_on_disk(bytes.size());
  if (added_since_trim_ >= size_limit / 16) {
    added_since_trim_ = 0;
    trim_folder(folder_, pattern_, size_limit);
  }
  return true;
}

std::optional<std::string> file_cache::find(const std::string& name) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path file = folder_ / name;
  std::string bytes = read_file(file);
  // After the read, as another process may be trimming.
  std::error_code error;
  if (fs::file_size(file, error) != bytes.size() || error) return std::nullopt;
  fs::last_write_time(file, fs::file_time_type::clock::now(), error);
  return bytes;
}

void trim_folder(const fs::path& folder, const std::string& pattern, uintmax_t limit) {
  struct stored {
    fs::file_time_type used;
    uintmax_t size;
    fs::path path;
  };
  // With the files that a process was still writing when it died.
  const std::string names = pattern + "*";
  std::vector<stored> files;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    if (!fs::is_regular_file(each->symlink_status(error)) ||
        fnmatch(names.c_str(), each->path().filename().c_str(), 0) != 0) {
      continue;
    }
    const uintmax_t size = each->file_size(error);
    if (!error) files.push_back({each->last_write_time(error), size_on_disk(size), each->path()});
  }
  std::ranges::sort(files, std::greater(), &stored::used);
  uintmax_t total = 0;
  for (const stored& each : files) {
    const bool is_latest = total == 0;
    total += each.size;
    if (total > limit && !is_latest) fs::remove(each.path, error);
  }
}

}  // namespace devprint
