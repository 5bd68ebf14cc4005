#include "output/file_sink.hpp"

#include <system_error>
#include <utility>

#include "output/descriptor.hpp"
#include "output/notice.hpp"

namespace devprint {

file_sink::file_sink(sink fallback) : fallback_(std::move(fallback)) {
  std::error_code deleted;
  folder_ = std::filesystem::current_path(deleted);
}

void file_sink::write(const std::string& path, std::string_view text) {
  auto found = files_.find(path);
  if (found == files_.end()) {
    if (files_.size() == most_open_files) files_.clear();
    found = files_.try_emplace(path, nullptr, fclose).first;
    found->second.reset(std::fopen((folder_ / path).c_str(), "ae"));
  }
  auto& file = found->second;
  const size_t written = file != nullptr ? write_lines(fileno(file.get()), text) : 0;
  if (written == text.size()) return;

  if (!std::exchange(has_complained_, true)) {
    const std::string reason = std::generic_category().message(errno);
    fallback_(stream::err,
              message("cannot write to '{}': {}; device text goes to stderr", path, reason), {});
  }
  file.reset();
  // A line that was cut short is given again in full.
  fallback_(stream::err, text.substr(text.substr(0, written).rfind('\n') + 1), {});
}

}  // namespace devprint
