#include "sinks/file_sink.hpp"

#include <sys/stat.h>

#include <system_error>
#include <utility>

#include "sinks/descriptor.hpp"
#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"

namespace devprint {
namespace {

// Opened again, such a file would have an offset of its own, and the host would write over our
// text.
std::optional<stream> stream_at(const std::filesystem::path& path) {
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const stream which : {stream::out, stream::err}) {
    struct stat own{};
    if (fstat(fileno_unlocked(file_of(which)), &own) == 0 && own.st_dev == named.st_dev &&
        own.st_ino == named.st_ino)
      return which;
  }
  return std::nullopt;
}

}  // namespace

file_sink::file_sink(const pattern& path, sink& fallback)
    : fallback_(fallback),
      paths_(path, pattern_filler::style::path),
      path_varies_(path.has(pattern::field::of_origin)) {
  std::error_code deleted;
  folder_ = std::filesystem::current_path(deleted);
  choose_path({});
  path_ = view(next_path_);
}

void file_sink::choose_path(const origin& from) {
  next_path_.clear();
  paths_.append_to(next_path_, from);
}

void file_sink::write(const line_list& lines) {
  std::string_view rest = lines.text;
  size_t size = 0;  // of the lines for `path_`
  for (const origin_run& each : lines.origins) {
    // The rest of a line goes where it began.
    if (!each.continues_line) choose_path(each.from);
    if (view(next_path_) != path_) {
      write_to(path_, rest.substr(0, size));
      rest.remove_prefix(std::exchange(size, 0));
      path_ = view(next_path_);
    }
    size += each.size;
  }
  write_to(path_, rest);
}

void file_sink::write_to(const std::string& path, std::string_view text) {
  if (text.empty()) return;
  auto found = files_.find(path);
  if (found == files_.end()) {
    if (files_.size() == most_open_files) files_.clear();
    found = files_.try_emplace(path).first;
    target& added = found->second;
    added.own_stream = stream_at(folder_ / path);
    if (!added.own_stream) added.file.reset(std::fopen((folder_ / path).c_str(), "ae"));
  }
  auto& [own_stream, file] = found->second;
  if (own_stream) return write_to_stdio(*own_stream, text);
  const size_t written = file != nullptr ? write_lines(fileno(file.get()), text) : 0;
  if (written == text.size()) return;

  if (!std::exchange(has_complained_, true)) {
    const std::string reason = std::generic_category().message(errno);
    fallback_.write({stream::err,
                     message("cannot write to '{}': {}; device text goes to stderr", path, reason),
                     {}});
  }
  file.reset();
  // A line that was cut short is given again in full.
  fallback_.write({stream::err, text.substr(text.substr(0, written).rfind('\n') + 1), {}});
}

}  // namespace devprint
