#include "sinks/callback_queue.hpp"

#include <atomic>
#include <set>
#include <system_error>

#include "support/notice.hpp"
#include "support/process_local.hpp"
#include "support/signal_mask.hpp"

namespace devprint {
namespace {

thread_local const callback_queue* serving = nullptr;
std::atomic<bool> any_started = false;

class started_queues {
 public:
  void add(callback_queue* queue) {
    const std::lock_guard lock(mutex_);
    all_.insert(queue);
  }
  std::set<callback_queue*> copy() {
    const std::lock_guard lock(mutex_);
    return all_;
  }

 private:
  std::mutex mutex_;
  std::set<callback_queue*> all_;
};

}  // namespace

void callback_queue::push(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  try {
    backlog_.push(stream::out, bytes, {});
  } catch (const std::system_error& error) {
    // With no file to spill to, a callback can still make room.
    if (!has_callback_ || serving == this) throw;
    notice("{}; kernels will wait for the callback", error.what());
    progressed_.wait(lock, [&] { return backlog_.empty() || !has_callback_; });
    backlog_.push(stream::out, bytes, {});
  }
  queued_ += bytes.size();
  if (!calling_since_) pushed_.notify_all();
}

bool callback_queue::start(callback receive) {
  process_local<started_queues>().add(this);
  any_started = true;
  const std::lock_guard lock(mutex_);
  if (has_callback_) return false;
  const signals_blocked mask;
  std::thread(&callback_queue::work, this, std::move(receive), generation_).detach();
  has_callback_ = true;
  return true;
}

void callback_queue::work(const callback& receive, uint64_t generation) {
  pthread_setname_np(pthread_self(), "devprint-user");
  serving = this;
  std::unique_lock lock(mutex_);
  for (;;) {
    pushed_.wait(
        lock, [&] { return generation_ != generation || (!calling_since_ && !backlog_.empty()); });
    if (generation_ != generation) return;
    std::optional<backlog::segment> next;
    guarded([&] { next = backlog_.pop(); });
    calling_since_ = std::chrono::steady_clock::now();
    lock.unlock();
    guarded([&] {
      const thread_state_scope users_code(thread_state::outside);
      if (next) receive(next->text);
    });
    lock.lock();
    calling_since_.reset();
    // The second covers a segment that could not be read back.
    done_ = backlog_.empty() ? queued_ : done_ + (next ? next->text.size() : 0);
    progressed_.notify_all();
    if (generation_ != generation) pushed_.notify_all();  // its successor may be waiting
  }
}

void callback_queue::stop() {
  if (process_ != getpid()) return;
  if (serving != this) wait(true);
  std::unique_lock lock(mutex_);
  ++generation_;
  has_callback_ = false;
  pushed_.notify_all();
  progressed_.notify_all();
  const auto call = calling_since_;
  progressed_.wait(lock, [&] { return serving == this || !call || calling_since_ != call; });
}

bool callback_queue::has_unclaimed_bytes() {
  const std::lock_guard lock(mutex_);
  return !has_callback_ && !backlog_.empty();
}

void callback_queue::wait(bool is_patient) {
  constexpr auto longest_call = std::chrono::seconds(2);
  std::unique_lock lock(mutex_);
  for (const uint64_t goal = queued_; done_ < goal && has_callback_;) {
    const auto now = std::chrono::steady_clock::now();
    const auto give_up = (is_patient ? now : calling_since_.value_or(now)) + longest_call;
    if (now >= give_up) return;
    progressed_.wait_until(lock, give_up);
  }
}

bool callback_queue::is_any_started() { return any_started.load(std::memory_order_relaxed); }

void callback_queue::wait_for_all() {
  if (serving != nullptr) return;
  for (callback_queue* each : process_local<started_queues>().copy()) each->wait(true);
}

void callback_queue::wait_for_prompt_ones() {
  if (serving != nullptr) return;
  for (callback_queue* each : process_local<started_queues>().copy()) each->wait(false);
}

}  // namespace devprint
