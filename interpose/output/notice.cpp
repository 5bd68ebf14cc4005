#include "output/notice.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>

namespace devprint {
namespace {

// Takes no lock and allocates nothing: it reports running out of memory, too.
bool is_news(std::string_view message) {
  static std::array<std::atomic<size_t>, 32> written;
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
  if (is_news(message)) notice_each_time(message);
}

void notice_each_time(std::string_view message) noexcept {
  const std::array parts = {part("devprint: "), part(message), part("\n")};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, parts.data(), parts.size());
}

}  // namespace devprint
