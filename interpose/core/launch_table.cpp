#include "core/launch_table.hpp"

#include <chrono>
#include <thread>

#include "support/notice.hpp"

namespace devprint {

ticket launch_table::add(const step& added) {
  const ticket own = next_.fetch_add(1);
  while (own >= applied_.load(std::memory_order_acquire) + log_size) {
    catch_up();
    std::this_thread::yield();
  }
  // The clock's thread has read the slots last, and the next atomic add would wait for this store.
  constexpr ticket slots_ahead = 4;
  __builtin_prefetch(&log_[(own + slots_ahead) % log_size], 1);
  slot& place = log_[own % log_size];
  place.taken = added;
  place.holds.store(own, std::memory_order_release);
  if (own % look_every == 0 && own >= applied_ + log_size / 2) catch_up();
  return own;
}

void launch_table::catch_up() {
  if (applied_ == next_) return;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) apply_log();
}

// Stops at a step that has its ticket and is still being written.
void launch_table::apply_log() {
  ticket next = applied_.load(std::memory_order_relaxed);
  for (const ticket end = next + log_size;
       next < end && log_[next % log_size].holds.load(std::memory_order_acquire) == next; ++next) {
    try {
      apply(log_[next % log_size].taken, next);
    } catch (const std::bad_alloc&) {
      notice_out_of_memory();
    }
  }
  applied_.store(next, std::memory_order_release);
}

// Fails only if a signal handler has stopped a thread in the middle of a step.
bool launch_table::apply_whole_log() {
  using clock = std::chrono::steady_clock;
  constexpr auto patience = std::chrono::milliseconds(200);
  const ticket goal = next_;
  apply_log();
  if (applied_ >= goal) return true;
  for (const auto give_up = clock::now() + patience; applied_ < goal; apply_log()) {
    if (clock::now() > give_up) return false;
    std::this_thread::yield();
  }
  return true;
}

void launch_table::apply(const step& next, ticket now) {
  switch (next.what) {
    case action::begin_launch:
      return contexts_[next.stream.context].begin(now, order_.find(next.stream), next.traits);
    case action::submit:
    case action::cancel:
      if (const auto* const on =
              contexts_[next.stream.context].end(next.earlier, now, next.what == action::submit))
        return order_.add_work(*on, now);
      break;
    case action::record_event: return order_.record_event(next.handle, next.stream, now);
    case action::wait_for_event: return order_.wait_for_event(next.stream, next.handle, now);
    case action::forget_stream: return order_.forget_stream(next.handle);
    case action::forget_context:
      contexts_.erase(next.handle);
      return order_.forget_context(next.handle);
    case action::stream_finished: order_.stream_finished(next.stream, next.earlier); break;
    case action::event_finished: order_.event_finished(next.handle, next.earlier); break;
    case action::context_finished:
      order_.context_finished(next.handle, next.earlier);
      if (const auto found = contexts_.find(next.handle); found != contexts_.end())
        found->second.finish_before(next.earlier);
      break;
  }
  for (auto& [context, launches] : contexts_) launches.retire();
}

std::optional<uint64_t> launch_table::note_grid(const void* context, uint64_t grid,
                                                std::optional<uint32_t> shape) {
  const std::lock_guard lock(mutex_);
  const bool is_complete = apply_whole_log();
  const std::optional<uint64_t> ended = contexts_[context].note_grid(grid, shape);
  return is_complete ? ended : std::nullopt;
}

bool launch_table::has_finished(const void* context, uint64_t grid) {
  const std::lock_guard lock(mutex_);
  return apply_whole_log() && contexts_[context].has_finished(grid);
}

bool launch_table::is_idle(const void* context) {
  const std::lock_guard lock(mutex_);
  return apply_whole_log() && contexts_[context].empty();
}

}  // namespace devprint
