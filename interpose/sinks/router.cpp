#include "sinks/router.hpp"

#include <system_error>

#include "sinks/stdio_sink.hpp"
#include "support/notice.hpp"

namespace devprint {

void router::write(const line_list& lines) {
  const auto [which, text, origins] = lines;
  if (diverted_[static_cast<size_t>(which)] || waiting_) {
    const std::lock_guard lock(mutex_);
    try {
      if (!closed_) {
        const origin_run anybody{text.size()};
        backlog_.push(which, text, origins.empty() ? std::span(&anybody, 1) : origins);
        totals_.queued += text.size();
        if (!waiting_.exchange(true)) changed_.notify_all();
        return;
      }
    } catch (const std::system_error& error) {
      notice("{}; it goes to the process's own output instead", error.what());
    }
  }
  write_to_stdio(which, text);
}

void router::divert(stream which, bool to_backlog) {
  diverted_[static_cast<size_t>(which)] = to_backlog;
}

std::optional<backlog::segment> router::take() {
  const std::lock_guard lock(mutex_);
  auto next = backlog_.pop();
  totals_.taken = next ? totals_.taken + next->text.size() : totals_.queued;
  return next;
}

void router::confirm() {
  const std::lock_guard lock(mutex_);
  totals_.confirmed = totals_.taken;
  if (backlog_.empty()) waiting_ = false;
}

router::totals router::progress() {
  const std::lock_guard lock(mutex_);
  return totals_;
}

bool router::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_ || closed_; });
  return !closed_;
}

void router::write_backlog() {
  while (const auto rest = backlog_.pop()) write_to_stdio(rest->which, rest->text);
}

void router::write_waiting_text() {
  if (!waiting_) return;
  const std::lock_guard lock(mutex_);
  write_backlog();
}

void router::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
  write_backlog();
  waiting_ = false;
}

}  // namespace devprint
