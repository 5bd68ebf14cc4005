// A folder of the user's cache, which many processes may use at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace devprint {

// devprint/`name` in the user's cache. Empty for a user without a home.
std::filesystem::path cache_folder(std::string_view name);

// Thread-safe.
class file_cache {
 public:
  static constexpr uintmax_t size_limit = 512 << 20;

  // `pattern` is a glob for the names of its files. With no folder, it keeps nothing.
  file_cache(std::filesystem::path folder, std::string pattern)
      : folder_(std::move(folder)), pattern_(std::move(pattern)) {}

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  // Returns false if it cannot be written.
  bool store(const std::string& name, std::string_view bytes);
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;

 private:
  std::filesystem::path folder_;
  std::string pattern_;
  std::atomic<uintmax_t> added_since_trim_ = size_limit;
};

// Deletes the least recently used files whose names begin as `pattern` does until they take at most
// `limit` bytes, but never the latest.
void trim_folder(const std::filesystem::path& folder, const std::string& pattern, uintmax_t limit);

}  // namespace devprint
