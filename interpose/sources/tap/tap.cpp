#include "sources/tap/tap.hpp"

#include <algorithm>
#include <optional>

#include "core/pipeline.hpp"
#include "host/libc_format.hpp"
#include "support/notice.hpp"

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

// Returns false, having done nothing, for all but the commonest conversions, which are one letter.
bool append_common(text_buffer& out, char type, va_list& arguments) {
  if (type == 'c') {
    out.push_back(static_cast<char>(va_arg(arguments, int)));
  } else if (type == 's') {
    const char* const text = va_arg(arguments, const char*);
    append(out, text != nullptr ? text : "(null)");
  } else if (type == 'd' || type == 'u') {
    const int value = va_arg(arguments, int);
    const fmt::format_int digits(type == 'd' ? int64_t{value} : static_cast<unsigned>(value));
    append(out, {digits.data(), digits.size()});
  } else {
    return false;
  }
  return true;
}

}  // namespace

int append_piece(text_buffer& out, const char* format, va_list arguments) {
  const size_t start = out.size();
  const char* at = format;
  // A parameter of this type cannot be passed on by reference, as it may have decayed to a pointer.
  va_list rest;
  va_copy(rest, arguments);
  while (*at != '\0') {
    if (*at != '%') {
      out.push_back(*at++);
    } else if (append_common(out, at[1], rest)) {
      at += 2;
    } else {
      break;
    }
  }
  const bool failed = *at != '\0' && append_formatted(out, at, rest) < 0;
  va_end(rest);
  return failed ? -1 : static_cast<int>(out.size() - start);
}

template <class Append>
void tap::add(stream which, Append append_text) {
  guarded([&] {
    const std::lock_guard lock(mutex_);
    text_buffer& pending = pending_[static_cast<size_t>(which)];
    const size_t start = pending.size();
    append_text(pending);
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
  if (file == stdout && rules_.intercept != nullptr && rules_.intercept(format, arguments))
    return 0;
  const auto which = stream_of(file);
  if (!which) return std::vfprintf(file, format, arguments);
  int length = -1;
  if (rules_.divert == nullptr || which != stream::out) {
    add(*which, [&](text_buffer& pending) { length = append_piece(pending, format, arguments); });
    return length;
  }
  guarded([&] {
    text_buffer piece;
    length = append_piece(piece, format, arguments);
    rules_.divert(view(piece));
  });
  return length;
}

bool tap::write(FILE* file, std::string_view text) {
  const auto which = stream_of(file);
  if (!which) return false;
  if (rules_.divert == nullptr || which != stream::out) {
    add(*which, [&](text_buffer& pending) { append(pending, text); });
  } else {
    guarded([&] { rules_.divert(text); });
  }
  return true;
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
