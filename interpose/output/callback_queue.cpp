#include "output/callback_queue.hpp"

#include <atomic>
#include <set>
#include <system_error>

#include "output/notice.hpp"
#include "output/process_local.hpp"
#include "output/signal_mask.hpp"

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
    if (turn_ % 2 == 0 || serving == this) throw;
    notice("{}; kernels will wait for the callback", error.what());
    progressed_.wait(lock, [&] { return backlog_.empty() || turn_ % 2 == 0; });
    backlog_.push(stream::out, bytes, {});
  }
  queued_ += bytes.size();
  if (!is_calling_) pushed_.notify_all();
}

bool callback_queue::start(callback receive) {
  process_local<started_queues>().add(this);
  any_started = true;
  const std::lock_guard lock(mutex_);
  if (turn_ % 2 != 0) return false;
  const signals_blocked mask;
  std::thread(&callback_queue::work, this, std::move(receive), turn_ + 1).detach();
  ++turn_;
  return true;
}

void callback_queue::work(const callback& receive, uint64_t turn) {
  pthread_setname_np(pthread_self(), "devprint-user");
  serving = this;
  std::unique_lock lock(mutex_);
  for (;;) {
    pushed_.wait(lock, [&] { return turn_ != turn || (!is_calling_ && !backlog_.empty()); });
    if (turn_ != turn) return;
    std::optional<backlog::segment> next;
    guarded([&] { next = backlog_.pop(); });
    is_calling_ = true;
    lock.unlock();
    if (next) guarded([&] { receive(next->text); });
    lock.lock();
    is_calling_ = false;
    // The second covers a segment that could not be read back.
    done_ = backlog_.empty() ? queued_ : done_ + (next ? next->text.size() : 0);
    progressed_.notify_all();
    if (turn_ != turn) pushed_.notify_all();  // its successor may be waiting
  }
}

void callback_queue::stop() {
  if (serving != this) wait(true);
  std::unique_lock lock(mutex_);
  turn_ += turn_ % 2;
  pushed_.notify_all();
  progressed_.notify_all();
  const uint64_t stopped = turn_;
  const uint64_t before = done_;
  progressed_.wait(lock, [&] {
    return serving == this || !is_calling_ || (turn_ != stopped && done_ != before);
  });
}

bool callback_queue::has_unclaimed_bytes() {
  const std::lock_guard lock(mutex_);
  return turn_ % 2 == 0 && !backlog_.empty();
}

void callback_queue::wait(bool is_patient) {
  constexpr auto longest_call = std::chrono::seconds(2);
  std::unique_lock lock(mutex_);
  for (const uint64_t goal = queued_; done_ < goal && turn_ % 2 != 0;) {
    const uint64_t before = done_;
    const bool moved =
        progressed_.wait_for(lock, longest_call, [&] { return done_ != before || turn_ % 2 == 0; });
    if (!moved && !is_patient) return;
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
