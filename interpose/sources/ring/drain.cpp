#include "sources/ring/drain.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "sources/messages/channels.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"
#include "support/shared_work.hpp"
#include "support/signal_mask.hpp"

namespace devprint {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr size_t max_jobs = 32;
// The clock has other sources to look at.
constexpr drain::duration longest_poll = 5ms;
// A longer time between polls was spent blocked on a sink.
constexpr drain::duration longest_gap = 50ms;
// Only a fault that nobody has reported yet keeps a running writer from committing for this long.
constexpr drain::duration longest_wait_for_writer = 1s;

// The clock's thread works too, and mostly so does one of the program's.
size_t helper_budget() {
  cpu_set_t allowed;
  const int cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  return static_cast<size_t>(std::clamp(cores - 2, 0, 14));
}

}  // namespace

drain::drain(pipeline& output, duration patience)
    : output_(output), patience_(patience), most_helpers_(helper_budget()) {}

drain::~drain() {
  if (has_had_ring_) output_.set_call_for_help({});
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  help_wanted_.notify_all();
  for (std::thread& thread : helpers_) thread.join();
}

void drain::attach(const ring_pointer& ring) {
  {
    const std::lock_guard lock(mutex_);
    rings_.push_back({ring, clock::now()});
    if (std::exchange(has_had_ring_, true)) return;
  }
  output_.set_call_for_help([this] {
    const std::lock_guard lock(mutex_);
    call_for_help();
  });
}

void drain::detach(const ring_reader& ring) {
  const std::lock_guard lock(mutex_);
  std::erase_if(rings_, [&](const watched_ring& each) { return each.ring.get() == &ring; });
}

// A long batch can be of any size, so nothing is taken while one is in hand.
bool drain::has_room() const {
  return jobs_.size() < max_jobs &&
         (jobs_.empty() || jobs_.back()->taken.long_batch.size() < wire::ring_words / max_jobs);
}

bool drain::render_next(const ring_pointer& ring, lock_type& lock) {
  if (!has_room() || !ring->has_packet()) return false;
  if (spare_jobs_.empty()) spare_jobs_.push_back(std::make_unique<job>());
  ring->take(spare_jobs_.back()->taken);
  job& current = *jobs_.emplace_back(std::move(spare_jobs_.back()));
  spare_jobs_.pop_back();
  current.ring = ring;
  backlog_ = current.taken.full;
  if (backlog_) call_for_help();
  work_unlocked(lock, [&] {
    current.renderer.render(*current.ring, current.taken, current.result,
                            [&] { submit_early(current); });
  });
  current.rendered = true;
  return true;
}

bool drain::render_any(lock_type& lock) {
  for (size_t tries = 0; tries < rings_.size(); ++tries) {
    if (render_next(rings_[next_ring_++ % rings_.size()].ring, lock)) return true;
  }
  if (has_room()) backlog_ = false;
  return false;
}

bool drain::submit_next(lock_type& lock) {
  if (submitting_ || jobs_.empty() || !jobs_.front()->rendered) return false;
  job& oldest = *jobs_.front();
  submitting_ = true;
  work_unlocked(lock, [&] { pass_on(oldest.result); });
  submitting_ = false;
  if (current_options().stats) count_stall(oldest);
  oldest.ring->release(oldest.taken);
  oldest.ring.reset();
  oldest.result.clear();
  if (oldest.taken.message_words.size() > wire::ring_words / max_jobs)
    oldest.taken.message_words = std::vector<wire::u64>();
  oldest.taken.long_batch = std::vector<wire::u64>();
  oldest.rendered = false;
  spare_jobs_.push_back(std::move(jobs_.front()));
  jobs_.pop_front();
  job_submitted_.notify_all();
  if (backlog_) call_for_help();
  return true;
}

// The host cannot see writers wait, but they do once a packet begins within one of the limit. A
// stall lasts until the host has caught up.
void drain::count_stall(const job& written) {
  const wire::u64 limit = written.ring->released() + wire::ring_bytes;
  for (wire::u64 at = limit - wire::max_packet_bytes; at < limit && !stalled_;
       at += wire::page_bytes) {
    const std::atomic_ref mark(written.ring->memory().marks[wire::page_index(at)]);
    stalled_ = mark.load(std::memory_order_relaxed) == wire::page_mark(at);
    if (stalled_) process_local<statistics>().count_stall();
  }
  stalled_ = stalled_ && written.taken.full;
}

// Submits what a job has rendered so far. Until it is marked as rendered, no other thread can.
void drain::submit_early(job& current) {
  lock_type lock(mutex_);
  while (jobs_.front().get() != &current) {
    if (!submit_next(lock)) job_submitted_.wait(lock);
  }
  lock.unlock();
  pass_on(current.result);
  current.result.clear();
  output_.flush();
}

void drain::pass_on(decoded& result) {
  if (!result.values.empty()) process_local<channels>().add(result.values);
  output_.submit(result.records);
}

void drain::call_for_help() {
  if (idle_helpers_ != 0) {
    help_wanted_.notify_one();
  } else if (helpers_.size() < most_helpers_ && !stopping_) {
    try {
      const signals_blocked mask;
      helpers_.emplace_back(&drain::help, this);
    } catch (const std::system_error&) {
      most_helpers_ = helpers_.size();  // fewer threads are only slower
    }
  }
}

bool drain::help_output(lock_type& lock) {
  bool has_helped = false;
  if (output_.has_queued_lines()) work_unlocked(lock, [&] { has_helped = output_.help(); });
  // Another thread may have left a job to this one, while it was away.
  return has_helped || submit_next(lock);
}

// Submitting comes first, so that the thread that has the assembler's state in its cache goes on.
bool drain::work(lock_type& lock) {
  return submit_next(lock) || help_output(lock) || (backlog_ && render_any(lock));
}

void drain::catch_up(const ring_pointer& ring, writers state) {
  const cancellation_off scope;
  lock_type lock(mutex_);
  const auto work_or_wait = [&] {
    const wire::u64 released = ring->released();
    if (submit_next(lock) || help_output(lock)) return;
    if (ring->released() == released && !jobs_.empty()) job_submitted_.wait(lock);
  };

  // What is committed now lies below this, however much more is printed meanwhile.
  const wire::u64 limit = ring->released() + wire::ring_bytes;
  auto give_up = clock::time_point::max();
  while (ring->cursor() < limit) {
    if (ring->has_packet()) {
      give_up = clock::time_point::max();
      if (!render_next(ring, lock)) work_or_wait();
    } else if (state == writers::dead || ring->is_closed()) {
      if (!ring->skip_to_next_packet()) break;
    } else if (ring->is_given_up() || !ring->next_packet()) {
      break;
    } else {
      give_up = std::min(give_up, clock::now() + longest_wait_for_writer);
      if (clock::now() > give_up) ring->give_up_at_cursor();
      if (!submit_next(lock)) work_unlocked(lock, std::this_thread::yield);
    }
  }
  for (const wire::u64 wanted = ring->cursor(); ring->released() < wanted && !jobs_.empty();) {
    work_or_wait();
  }
  if (!jobs_.empty()) output_.wake();  // the next may have been left to us
  lock.unlock();
  output_.flush();
}

// A packet that is never committed would leave every later writer waiting for ever.
void drain::watch(watched_ring& watched) const {
  const time_point now = clock::now();
  const auto elapsed = std::min(
      std::chrono::duration_cast<duration>(now - std::exchange(watched.polled, now)), longest_gap);
  ring_reader& ring = *watched.ring;
  ring.follow_news(elapsed);
  ring.publish_limit();
  const bool stuck = ring.cursor() == watched.cursor && !ring.has_packet() && ring.next_packet();
  watched.cursor = ring.cursor();
  watched.stuck_for = stuck ? watched.stuck_for + elapsed : duration{};
  if (watched.stuck_for > patience_ && !ring.is_closed()) {
    notice_loss_text(
        "a kernel faulted or overwrote the print buffer; its context's further output is dropped");
    ring.close();
  }
  if (stuck && ring.is_closed()) ring.skip_to_next_packet();
}

activity drain::poll(const ring_pointer& ring) {
  lock_type lock(mutex_);
  const time_point began = clock::now();
  bool has_worked = render_next(ring, lock);
  bool has_more = false;
  while (!has_more && work(lock)) {
    has_worked = true;
    has_more = clock::now() - began > longest_poll;
  }
  if (backlog_ || has_more) return activity::backlog;
  const auto watched = std::ranges::find(rings_, ring, &watched_ring::ring);
  if (watched != rings_.end()) watch(*watched);
  return has_worked ? activity::text : activity::quiet;
}

void drain::help() {
  pthread_setname_np(pthread_self(), "devprint");
  lock_type lock(mutex_);
  while (!stopping_) {
    guarded([&] {
      while (work(lock)) {
      }
    });
    ++idle_helpers_;
    if (!stopping_) help_wanted_.wait(lock);
    --idle_helpers_;
  }
}

}  // namespace devprint
