#include "support/notice.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>

namespace devprint {
namespace {

using digests = std::array<std::atomic<size_t>, 32>;

// False once `written` is full. It takes no lock and allocates nothing, as running out of memory is
// reported too.
bool is_news(digests& written, std::string_view message) {
  const size_t digest = std::hash<std::string_view>()(message) | 1;
  for (auto& slot : written) {
    size_t found = 0;
    if (slot.compare_exchange_strong(found, digest)) return true;
    if (found == digest) return false;
  }
  return false;
}

iovec part(std::string_view text) { return {const_cast<char*>(text.data()), text.size()}; }

}  // namespace

void notice_text(std::string_view message) noexcept {
  static digests written;
  if (is_news(written, message)) notice_each_time(message);
}

void detail::notice_loss(std::string_view kind, std::string_view message) noexcept {
  static digests kinds;  // has room for every kind in the source
  static digests written;
  const bool is_new_kind = is_news(kinds, kind);
  if (is_news(written, message) || is_new_kind) notice_each_time(message);
}

void notice_each_time(std::string_view message) noexcept {
  const std::array parts = {part("devprint: "), part(message), part("\n")};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, parts.data(), parts.size());
}

}  // namespace devprint
