#include "hooks/tap.hpp"

#include <algorithm>
#include <optional>

#include "host/libc_format.hpp"
#include "output/notice.hpp"
#include "output/pipeline.hpp"

namespace devprint {
namespace {

constexpr size_t burst_size = 64 << 10;
// A longer line is written in parts.
constexpr size_t longest_line = 1 << 20;

std::optional<stream> stream_of(const FILE* file) {
  if (file == stdout) return stream::out;
  if (file == stderr) return stream::err;
  return std::nullopt;
}

}  // namespace

template <class Append>
void tap::add(stream which, Append append_text) {
  guarded([&] {
    const std::lock_guard lock(mutex_);
    text_buffer& pending = pending_[static_cast<size_t>(which)];
    const size_t start = pending.size();
    append_text(pending);
    if (rules_.divert != nullptr && which == stream::out) {
      rules_.divert(view(pending));
      return pending.clear();
    }
    if (rules_.runtime_flushes && which == stream::out && pending.size() < burst_size) return;
    const size_t newline = view(pending).substr(start).rfind('\n');
    if (newline != std::string_view::npos) {
      pass_on(which, start + newline + 1);
    } else if (pending.size() > longest_line) {
      pass_on(which, pending.size());
    }
  });
}

void tap::pass_on(stream which, size_t size) {
  if (size == 0) return;
  // An assert's message follows what the kernel printed before it.
  if (which == stream::err && rules_.runtime_flushes) pass_on(stream::out, pending_[0].size());
  text_buffer& pending = pending_[static_cast<size_t>(which)];
  if (rules_.before_text != nullptr) rules_.before_text(which);
  process_local<pipeline>().add_text(which, {pending.data(), size});
  std::copy(pending.begin() + size, pending.end(), pending.begin());
  pending.resize(pending.size() - size);
}

int tap::print(FILE* file, const char* format, va_list arguments) {
  const auto which = stream_of(file);
  if (!which) return std::vfprintf(file, format, arguments);
  int length = -1;
  add(*which, [&](text_buffer& pending) { length = append_formatted(pending, format, arguments); });
  return rules_.result_of_print != nullptr ? rules_.result_of_print(format, arguments, length)
                                           : length;
}

bool tap::write(FILE* file, std::string_view text) {
  const auto which = stream_of(file);
  if (which) add(*which, [&](text_buffer& pending) { append(pending, text); });
  return which.has_value();
}

int tap::flush(FILE* file) {
  if (file == nullptr || stream_of(file)) flush();
  return std::fflush(file);
}

void tap::flush() {
  guarded([&] {
    const std::lock_guard lock(mutex_);
    for (const stream which : {stream::out, stream::err})
      pass_on(which, pending_[static_cast<size_t>(which)].size());
  });
}

}  // namespace devprint
