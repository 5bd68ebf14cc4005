// Moves records from the rings to the pipeline.
//
// Claims are taken in ring order, rendered in parallel and submitted in the order they were taken.
// Any thread may do any step, and the pipeline's too. The clock's thread polls, helpers join it in
// a flood, and a thread that needs the text now works as well, which spares it a wake-up. None
// calls a GPU API: a kernel may be waiting.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/pipeline.hpp"
#include "sources/ring/batch_renderer.hpp"
#include "sources/ring/ring_reader.hpp"

namespace devprint {

// Who may still be writing to a ring. It decides what uncommitted space means.
enum class writers : uint8_t {
  running,  // kernels, so it will be filled shortly
  dead,     // nobody, after a fault, so it is skipped
};

// Thread-safe.
class drain {
 public:
  using duration = std::chrono::microseconds;
  using ring_pointer = std::shared_ptr<ring_reader>;

  // A ring in which one packet stays uncommitted for `patience` is closed.
  explicit drain(pipeline& output, duration patience = std::chrono::seconds(10));
  drain(const drain&) = delete;
  drain& operator=(const drain&) = delete;
  ~drain();

  [[nodiscard]] pipeline& output() const { return output_; }

  // Helpers work on the rings that are attached.
  void attach(const ring_pointer& ring);
  void detach(const ring_reader& ring);

  // As source::poll().
  activity poll(const ring_pointer& ring);

  // Returns once all that was committed before the call is in the pipeline, and written unless it
  // is held there.
  void catch_up(const ring_pointer& ring, writers state);

  // Calls use() while no other thread changes any ring_reader.
  template <class Use>
  auto inspect(Use use) {
    const std::lock_guard lock(mutex_);
    return use();
  }

 private:
  using lock_type = std::unique_lock<std::mutex>;
  using time_point = std::chrono::steady_clock::time_point;

  struct job {
    ring_pointer ring;
    claim taken;
    batch_renderer renderer;
    decoded result;
    bool rendered = false;
  };

  struct watched_ring {
    ring_pointer ring;
    time_point polled;
    wire::u64 cursor = 0;
    duration stuck_for{};
  };

  [[nodiscard]] bool has_room() const;
  bool render_next(const ring_pointer& ring, lock_type& lock);
  bool render_any(lock_type& lock);
  bool submit_next(lock_type& lock);
  bool help_output(lock_type& lock);
  bool work(lock_type& lock);
  void count_stall(const job& written);
  void submit_early(job& current);
  void pass_on(decoded& result);
  void call_for_help();
  void watch(watched_ring& watched) const;
  void help();

  pipeline& output_;
  duration patience_;
  size_t most_helpers_;

  std::mutex mutex_;
  std::condition_variable job_submitted_;
  std::condition_variable help_wanted_;
  std::vector<watched_ring> rings_;
  size_t next_ring_ = 0;
  std::deque<std::unique_ptr<job>> jobs_;  // in the order to submit them
  std::vector<std::unique_ptr<job>> spare_jobs_;
  std::vector<std::thread> helpers_;
  size_t idle_helpers_ = 0;
  bool has_had_ring_ = false;
  bool submitting_ = false;
  bool backlog_ = false;
  bool stalled_ = false;
  bool stopping_ = false;
};

}  // namespace devprint
