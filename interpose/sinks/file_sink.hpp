// The sink for --output PATH.
#pragma once

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lines/pattern_filler.hpp"
#include "sinks/sink.hpp"

namespace devprint {

// It appends, so that the processes of a job can share a file. Not thread-safe.
class file_sink final : public sink {
 public:
  // A relative path is from the working folder as it is now. What cannot be written goes to
  // `fallback`'s stderr, after a message.
  file_sink(const pattern& path, sink& fallback);

  void write(const line_list& lines) override;
  [[nodiscard]] bool needs_origins() const override { return path_varies_; }

 private:
  // A path with {block} in it can name any number of files.
  static constexpr size_t most_open_files = 64;

  struct target {
    std::optional<stream> own_stream;  // if the file is the process's stdout or stderr
    std::unique_ptr<FILE, int (*)(FILE*)> file{nullptr, fclose};  // null once it has failed
  };

  void choose_path(const origin& from);
  void write_to(const std::string& path, std::string_view text);

  sink& fallback_;
  pattern_filler paths_;
  bool path_varies_;
  std::string path_;
  text_buffer next_path_;
  std::filesystem::path folder_;
  std::map<std::string, target> files_;
  bool has_complained_ = false;
};

}  // namespace devprint
