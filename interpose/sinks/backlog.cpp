#include "sinks/backlog.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <utility>

namespace devprint {
namespace {

constexpr size_t segment_bytes = 256 << 10;

size_t size_of(const backlog::segment& held) { return held.text.size() + held.origins.size(); }

void require(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep device output in a temporary file");
}

FILE* open_private_file() {
  std::string path = std::filesystem::temp_directory_path() / "devprint-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  require(descriptor >= 0);
  unlink(path.c_str());
  return fdopen(descriptor, "r");
}

}  // namespace

void backlog::push(stream which, std::string_view text, origin_runs origins) {
  entry* last = entries_.empty() || entries_.back().offset ? nullptr : &entries_.back();
  const bool is_flood = last != nullptr && size_of(last->held) >= segment_bytes;
  if (last == nullptr || last->held.which != which || is_flood) {
    if (last != nullptr && memory_ > memory_cap_) spill(*last);
    last = &entries_.emplace_back();
    last->held.which = which;
    // A segment that follows a full one will fill too.
    if (is_flood) last->held.text.reserve(segment_bytes + 2 * text.size());
  }
  last->held.text += text;
  last->held.origins.append(reinterpret_cast<const char*>(origins.data()), origins.size_bytes());
  memory_ += text.size() + origins.size_bytes();
}

void backlog::spill(entry& full) {
  if (file_ == nullptr) file_.reset(open_private_file());
  const std::string bytes = full.held.text + full.held.origins;
  errno = ENOSPC;  // what a short write means
  require(pwrite(fileno(file_.get()), bytes.data(), bytes.size(), file_size_) == std::ssize(bytes));
  full.offset = file_size_;
  full.text_size = std::exchange(full.held.text, {}).size();
  full.origins_size = std::exchange(full.held.origins, {}).size();
  file_size_ += std::ssize(bytes);
  memory_ -= bytes.size();
}

std::optional<backlog::segment> backlog::pop() {
  if (entries_.empty()) return std::nullopt;
  entry first = std::move(entries_.front());
  entries_.pop_front();
  memory_ -= size_of(first.held);
  if (first.offset) {
    std::string bytes(first.text_size + first.origins_size, '\0');
    require(pread(fileno(file_.get()), bytes.data(), bytes.size(), *first.offset) ==
            std::ssize(bytes));
    first.held.text = bytes.substr(0, first.text_size);
    first.held.origins = bytes.substr(first.text_size);
  }
  if (entries_.empty()) {
    file_.reset();
    file_size_ = 0;
  }
  return std::move(first.held);
}

}  // namespace devprint
