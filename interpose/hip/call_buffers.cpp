#include "hip/call_buffers.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace devprint::hip {

call_buffers::buffer& call_buffers::take() {
  const std::lock_guard lock(mutex_);
  const auto spare = std::ranges::find(buffers_, false, &buffer::in_use);
  buffer& own = spare != buffers_.end() ? *spare : buffers_.emplace_back();
  own.in_use = true;
  return own;
}

void call_buffers::give_back(buffer& own) {
  const std::lock_guard lock(mutex_);
  finish(own);
  own.in_use = false;
}

void call_buffers::pass(buffer& from, size_t end) {
  const size_t begin = std::exchange(from.passed, std::max(from.passed, end));
  if (begin < end) lines_.write(from.file, {&from.bytes[begin], end - begin});
}

void call_buffers::finish(buffer& own) {
  pass(own, own.size.load(std::memory_order_relaxed));
  own.size.store(0, std::memory_order_relaxed);
  own.complete.store(0, std::memory_order_relaxed);
  own.passed = 0;
  ++own.calls;
}

void call_buffers::add(buffer& own, FILE* file, std::string_view piece, bool ends_call) {
  if (file != own.file ||
      piece.size() > own.bytes.size() - own.size.load(std::memory_order_relaxed)) {
    const std::lock_guard lock(mutex_);
    finish(own);
    own.file = file;
    if (piece.size() > own.bytes.size()) lines_.write(file, std::exchange(piece, {}));
  }
  const size_t start = own.size.load(std::memory_order_relaxed);
  own.size.store(start + piece.copy(own.bytes.data() + start, piece.size()),
                 std::memory_order_release);
  if (ends_call) {
    own.complete = start + piece.size();
    // Python is behind, so the clock can collect many calls at once.
    if (streams_.has_waiting_text() && start + piece.size() < own.bytes.size() / 2)
      return output_.wake();
    const std::lock_guard lock(mutex_);
    finish(own);
  } else if (const size_t newline = piece.rfind('\n'); newline != std::string_view::npos) {
    const std::lock_guard lock(mutex_);
    pass(own, start + newline + 1);
  }
}

void call_buffers::pass_complete() {
  const std::lock_guard lock(mutex_);
  for (buffer& each : buffers_) pass(each, each.complete);
}

void call_buffers::pass_abandoned(const buffer* own) {
  using namespace std::chrono_literals;
  constexpr auto longest_call = 250ms;
  std::unique_lock lock(mutex_);
  for (buffer& each : buffers_) {
    const size_t complete = each.complete;
    pass(each, complete);
    const auto is_open = [&, call = each.calls] {
      return each.calls == call && each.complete == complete && each.size != each.passed;
    };
    if (!is_open()) continue;
    // In buffered mode the caller is the formatter itself, and so is not in a call.
    for (const auto give_up = std::chrono::steady_clock::now() + longest_call;
         &each != own && is_open() && std::chrono::steady_clock::now() < give_up;) {
      lock.unlock();
      std::this_thread::sleep_for(20us);
      lock.lock();
    }
    if (is_open()) pass(each, each.size);
  }
}

}  // namespace devprint::hip
