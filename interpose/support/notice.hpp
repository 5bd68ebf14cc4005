// devprint's own messages.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <exception>
#include <new>
#include <string>
#include <string_view>

#include "support/inside.hpp"

namespace devprint {

// Writes "devprint: MESSAGE" as one line on stderr, even if it has been said before.
void notice_each_time(std::string_view message) noexcept;

// The same, but a message is written once, and a process writes only so many.
void notice_text(std::string_view message) noexcept;

template <class... Args>
void notice(fmt::format_string<Args...> format, Args&&... args) {
  notice_text(fmt::format(format, std::forward<Args>(args)...));
}

namespace detail {
void notice_loss(std::string_view kind, std::string_view message) noexcept;
}  // namespace detail

// For lost output, which other notices cannot crowd out. A message is written once. A loss that
// repeats with ever new numbers falls silent in the end, but the first of each format is written.
template <class... Args>
void notice_loss(fmt::format_string<Args...> format, Args&&... args) {
  const fmt::string_view kind = format;
  detail::notice_loss({kind.data(), kind.size()}, fmt::format(format, std::forward<Args>(args)...));
}

// The same for a fixed text. It allocates nothing.
inline void notice_loss_text(std::string_view message) noexcept {
  detail::notice_loss(message, message);
}

// The text of such a line, for what the user has asked to be told, however often.
template <class... Args>
std::string message(fmt::format_string<Args...> format, Args&&... args) {
  return "devprint: " + fmt::format(format, std::forward<Args>(args)...) + "\n";
}

// "1 line", "2 lines"
inline std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

inline void notice_out_of_memory() { notice_loss_text("out of memory; some output may be lost"); }

// Runs work on behalf of the host program, which must see neither an exception nor a changed errno.
// Our locks are taken only in here, so a stranded thread skips the work.
// Not noexcept: thread cancellation unwinds through here.
template <class Work>
void guarded(Work&& work) {
  const thread_state_scope scope(thread_state::inside);
  if (scope.is_stranded()) return;
  const int saved = errno;
  try {
    std::forward<Work>(work)();
  } catch (const std::bad_alloc&) {
    notice_out_of_memory();
  } catch (const std::exception& error) {
    notice_text(error.what());
  }
  errno = saved;
}

}  // namespace devprint
