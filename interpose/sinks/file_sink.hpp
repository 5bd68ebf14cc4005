// The sink for --output PATH.
#pragma once

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/record.hpp"

namespace devprint {

// It appends, so that the processes of a job can share a file. Not thread-safe.
class file_sink {
 public:
  // What cannot be written goes to `fallback`'s stderr, after a message.
  explicit file_sink(sink fallback);

  // A relative path is from the working folder as it was at construction.
  void write(const std::string& path, std::string_view text);

 private:
  // A path with {block} in it can name any number of files.
  static constexpr size_t most_open_files = 64;

  struct target {
    std::optional<stream> own_stream;  // if the file is the process's stdout or stderr
    std::unique_ptr<FILE, int (*)(FILE*)> file{nullptr, fclose};  // null once it has failed
  };

  sink fallback_;
  std::filesystem::path folder_;
  std::map<std::string, target> files_;
  bool has_complained_ = false;
};

}  // namespace devprint
