#include "sources/ring/drain.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "sources/messages/channels.hpp"
#include "support/notice.hpp"
#include "support/process_local.hpp"
#include "support/signal_mask.hpp"

namespace devprint::cuda {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using duration = assembler::duration;

constexpr size_t max_jobs = 24;
constexpr duration shortest_nap = 100us;
constexpr duration alert_nap = 1ms;
constexpr duration dozing_nap = 20ms;
constexpr duration doze_after = 100ms;
// A longer round was spent blocked on the sink, and that time is not held against open lines.
constexpr duration longest_tick = 50ms;
// Only a fault that nobody has reported yet keeps a running writer from committing for this long.
constexpr duration longest_wait_for_writer = 1s;

// Work on the host's thread is finished once begun: cancelling it would strand a job.
class work_scope {
 public:
  work_scope() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  work_scope(const work_scope&) = delete;
  work_scope& operator=(const work_scope&) = delete;
  ~work_scope() { pthread_setcancelstate(cancel_state_, nullptr); }

 private:
  int cancel_state_ = 0;
};

size_t thread_budget() {
  cpu_set_t allowed;
  const int cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  return static_cast<size_t>(std::clamp(cores - 1, 1, 8));
}

template <class Work>
void unlocked(std::unique_lock<std::mutex>& lock, Work work) {
  lock.unlock();
  guarded(work);
  lock.lock();
}

}  // namespace

drain::drain(pipeline& output, duration patience)
    : output_(output), patience_(patience), max_threads_(thread_budget()) {}

drain::~drain() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  poll_wanted_.notify_all();
  help_wanted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void drain::start_thread(void (drain::*body)()) {
  const signals_blocked mask;
  threads_.emplace_back([this, body] {
    pthread_setname_np(pthread_self(), "devprint");
    const work_scope scope;
    (this->*body)();
  });
}

void drain::attach(std::shared_ptr<ring_reader> ring) {
  const std::lock_guard lock(mutex_);
  if (threads_.empty()) start_thread(&drain::poll);
  rings_.push_back({std::move(ring)});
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

bool drain::render_next(const std::shared_ptr<ring_reader>& ring, lock_type& lock) {
  if (!has_room() || !ring->has_packet()) return false;
  if (spare_jobs_.empty()) spare_jobs_.push_back(std::make_unique<job>());
  ring->take(spare_jobs_.back()->taken);
  job& current = *jobs_.emplace_back(std::move(spare_jobs_.back()));
  spare_jobs_.pop_back();
  current.ring = ring;
  backlog_ = current.taken.full;
  if (backlog_) call_for_help();
  unlocked(lock, [&] {
    current.renderer.render(*current.ring, current.taken, current.result,
                            [&] { write_early(current); });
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

bool drain::write_next(lock_type& lock) {
  if (writing_ || jobs_.empty() || !jobs_.front()->rendered) return false;
  job& oldest = *jobs_.front();
  writing_ = true;
  unlocked(lock, [&] { pass_on(oldest.result); });
  writing_ = false;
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
  job_written_.notify_all();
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

// Writes what a job has rendered so far. Until it is marked as rendered, no other thread can write.
void drain::write_early(job& current) {
  lock_type lock(mutex_);
  while (jobs_.front().get() != &current) {
    if (!write_next(lock)) job_written_.wait(lock);
  }
  lock.unlock();
  pass_on(current.result);
  current.result.clear();
}

void drain::pass_on(const decoded& result) {
  if (!result.values.empty()) process_local<channels>().add(result.values);
  output_.add(result.records);
}

void drain::call_for_help() {
  if (idle_helpers_ != 0) {
    help_wanted_.notify_one();
  } else if (threads_.size() < max_threads_ && !stopping_) {
    try {
      start_thread(&drain::help);
    } catch (const std::system_error&) {
      max_threads_ = threads_.size();  // fewer threads are only slower
    }
  }
}

void drain::work_off_backlog(lock_type& lock) {
  while (write_next(lock) || (backlog_ && render_any(lock))) {
  }
}

wire::u64 drain::catch_up(const std::shared_ptr<ring_reader>& ring, writers state) {
  const work_scope scope;
  lock_type lock(mutex_);
  const auto write_or_wait = [&] {
    if (!write_next(lock)) job_written_.wait(lock);
  };

  // What is committed now lies below this, however much more is printed meanwhile.
  const wire::u64 limit = ring->released() + wire::ring_bytes;
  auto give_up = clock::time_point::max();
  while (ring->cursor() < limit) {
    if (ring->has_packet()) {
      give_up = clock::time_point::max();
      if (!render_next(ring, lock)) write_or_wait();
    } else if (state == writers::dead || ring->is_closed()) {
      if (!ring->skip_to_next_packet()) break;
    } else if (state == writers::finished || ring->is_given_up() || !ring->next_packet()) {
      break;
    } else {
      give_up = std::min(give_up, clock::now() + longest_wait_for_writer);
      if (clock::now() > give_up) ring->give_up_at_cursor();
      if (!write_next(lock)) unlocked(lock, std::this_thread::yield);
    }
  }
  const wire::u64 wanted = ring->cursor();
  while (ring->released() < wanted && !jobs_.empty()) write_or_wait();
  if (!jobs_.empty()) poll_wanted_.notify_one();  // the next write may have been left to us
  return wanted;
}

void drain::expect_records() {
  expecting_.store(true, std::memory_order_relaxed);
  if (dozing_.load(std::memory_order_relaxed) && dozing_.exchange(false)) poll_wanted_.notify_one();
}

// A packet that is never committed would leave every later writer waiting for ever.
void drain::watch_for_stalls(duration elapsed) {
  for (watched_ring& each : rings_) {
    ring_reader& ring = *each.ring;
    ring.publish_limit();
    const bool stuck = ring.cursor() == each.cursor && !ring.has_packet() && ring.next_packet();
    each.cursor = ring.cursor();
    each.stuck_for = stuck ? each.stuck_for + elapsed : duration{};
    if (each.stuck_for > patience_ && !ring.is_closed()) {
      notice_loss_text(
          "a kernel faulted or overwrote the print buffer; its context's further output is "
          "dropped");
      ring.close();
    }
    if (stuck && ring.is_closed()) ring.skip_to_next_packet();
  }
}

void drain::poll() {
  lock_type lock(mutex_);
  duration nap = shortest_nap;
  duration quiet_for{};
  for (auto before = clock::now(); !stopping_;) {
    guarded([&] {
      const bool had_records = render_any(lock);
      work_off_backlog(lock);

      const auto now = clock::now();
      const duration elapsed =
          std::min(std::chrono::duration_cast<duration>(now - before), longest_tick);
      before = now;
      if (!backlog_) {
        watch_for_stalls(elapsed);
        unlocked(lock, [&] { output_.tick(elapsed); });
      }
      const bool expecting = expecting_.exchange(false, std::memory_order_relaxed);
      quiet_for = had_records || expecting ? duration{} : quiet_for + elapsed;
      nap = had_records ? shortest_nap
                        : std::min(2 * nap, quiet_for < doze_after ? alert_nap : dozing_nap);
    });
    dozing_ = nap > alert_nap;
    if (!write_next(lock)) poll_wanted_.wait_for(lock, nap);
  }
}

void drain::help() {
  lock_type lock(mutex_);
  while (!stopping_) {
    guarded([&] { work_off_backlog(lock); });
    ++idle_helpers_;
    if (!stopping_) help_wanted_.wait(lock);
    --idle_helpers_;
  }
}

}  // namespace devprint::cuda
