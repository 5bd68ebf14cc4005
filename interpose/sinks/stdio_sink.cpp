#include "sinks/stdio_sink.hpp"

#include <stdio_ext.h>

#include <atomic>
#include <chrono>
#include <cwchar>
#include <optional>
#include <string>
#include <system_error>
#include <thread>

#include "sinks/descriptor.hpp"
#include "support/notice.hpp"

namespace devprint {
namespace {

std::atomic<bool> is_interrupted = false;
// How much stdout had buffered at note_host_text(), until device text is next written.
std::atomic<size_t> noted_size = 0;

// stdio's lock keeps device text out of the middle of a host call. But the host may hold it while
// it waits for a kernel that is waiting for us, so we do without it if it stays taken for no
// reason.
class stream_lock {
 public:
  explicit stream_lock(FILE* file) : file_(file), held_(acquire(file)) {}
  stream_lock(const stream_lock&) = delete;
  stream_lock& operator=(const stream_lock&) = delete;
  ~stream_lock() {
    if (held_) funlockfile(file_);
  }

  [[nodiscard]] bool held() const { return held_; }

 private:
  static bool acquire(FILE* file) {
    using clock = std::chrono::steady_clock;
    constexpr auto patience = std::chrono::seconds(1);
    constexpr int tries_between_naps = 2000;
    static std::atomic<bool> gave_up;

    std::optional<clock::time_point> deadline;
    for (int tries = 1; ftrylockfile(file) != 0; ++tries) {
      if (tries % tries_between_naps != 0) continue;
      if (gave_up || is_interrupted) return false;
      // A full pipe is a reason: the holder is blocked in write().
      if (!deadline || !is_writable(fileno_unlocked(file), 0)) deadline = clock::now() + patience;
      if (clock::now() > *deadline) gave_up = true;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    gave_up.store(false, std::memory_order_relaxed);
    return true;
  }

  FILE* file_;
  bool held_;
};

bool write_through(FILE* file, std::string_view text) {
  const bool is_taken = fwrite(text.data(), 1, text.size(), file) == text.size();
  return fflush(file) == 0 && is_taken;
}

// Needs the stream's lock. stdio cannot flush part of its buffer, so that is filled again.
void flush_host_lines(FILE* file) {
  const size_t size = __fpending(file);
  if (size == 0) return;
  const bool is_noted = file == stdout && noted_size.exchange(0) == size;
  if (is_noted || is_interrupted || fwide(file, 0) > 0 || file->_IO_write_base[size - 1] == '\n') {
    fflush_unlocked(file);
    return;
  }
  const size_t lines = std::string_view(file->_IO_write_base, size).rfind('\n') + 1;
  if (lines == 0) return;
  const std::string pending(file->_IO_write_base, size);
  __fpurge(file);
  write_through(file, std::string_view(pending).substr(0, lines));
  fwrite(&pending[lines], 1, size - lines, file);
}

}  // namespace

void note_host_text() {
  const size_t pending = __fpending(stdout);
  if (pending != 0 && pending != noted_size) noted_size = pending;
}

void write_to_stdio(stream which, std::string_view text) {
  FILE* const file = file_of(which);
  const stream_lock lock(file);
  const int descriptor = fileno_unlocked(file);
  if (descriptor < 0) {  // such as a stream from open_memstream
    write_through(file, text);
    return;
  }
  if (lock.held()) flush_host_lines(file);
  text.remove_prefix(write_lines(descriptor, text));
  if (text.empty()) return;
  const int reason = errno;
  // stdio tries the rest, so that the failure reaches ferror().
  if (lock.held() && write_through(file, text)) return;
  // A program that ignores SIGPIPE expects silence once its reader has gone.
  if (reason != EPIPE)
    notice_loss("device output is being lost: {}", std::generic_category().message(reason));
}

void flush_host_output() {
  if (__fpending(stdout) != 0 && !is_interrupted) fflush(stdout);
}

void set_stdio_interrupted(bool interrupted) { is_interrupted = interrupted; }

}  // namespace devprint
