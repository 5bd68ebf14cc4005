#include "sinks/descriptor.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace devprint {
namespace {

// Linux keeps a write of any size together on a file or a terminal. Nothing tells whether a pipe
// has other writers, so any may have.
bool can_tear_long_writes(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

// As many whole lines as fit in PIPE_BUF, or one that does not.
std::string_view first_lines(std::string_view text) {
  if (text.size() <= PIPE_BUF) return text;
  size_t newline = text.rfind('\n', PIPE_BUF - 1);
  if (newline == std::string_view::npos) newline = text.find('\n', PIPE_BUF);
  return text.substr(0, std::min(newline, text.size() - 1) + 1);
}

}  // namespace

bool is_writable(int descriptor, int timeout_ms) {
  pollfd wanted{descriptor, POLLOUT, 0};
  return poll(&wanted, 1, timeout_ms) != 0;
}

size_t write_lines(int descriptor, std::string_view text) {
  const bool cut = text.size() > PIPE_BUF && can_tear_long_writes(descriptor);
  size_t done = 0;
  while (done < text.size()) {
    const std::string_view next = cut ? first_lines(text.substr(done)) : text.substr(done);
    // Unlike write(), this is no cancellation point, which makes it cheaper too.
    const ssize_t written = syscall(SYS_write, descriptor, next.data(), next.size());
    if (written >= 0) {
      done += static_cast<size_t>(written);
    } else if (errno == EAGAIN) {
      is_writable(descriptor, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  return done;
}

}  // namespace devprint
