// Moves records from the rings to the pipeline.
//
// Claims are taken in ring order, rendered in parallel and written in the order they were taken.
// Any thread may do any step. One polls, helpers join it in a flood, and a thread that needs the
// text now works too, which spares it a wake-up. None calls a GPU API: a kernel may be waiting.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/pipeline.hpp"
#include "sources/ring/batch_renderer.hpp"
#include "sources/ring/ring_reader.hpp"

namespace devprint::cuda {

// Who may still be writing to a ring. It decides what uncommitted space means.
enum class writers : uint8_t {
  finished,  // nobody, so it is the end
  running,   // kernels, so it will be filled shortly
  dead,      // nobody, after a fault, so it is skipped
};

class drain {
 public:
  // A ring in which one packet stays uncommitted for `patience` is closed.
  explicit drain(pipeline& output, assembler::duration patience = std::chrono::seconds(10));
  drain(const drain&) = delete;
  drain& operator=(const drain&) = delete;
  ~drain();

  // The first starts the polling thread.
  void attach(std::shared_ptr<ring_reader> ring);
  void detach(const ring_reader& ring);

  // Returns once all that was committed before the call has reached the pipeline. The result rises
  // whenever the ring has had new packets.
  wire::u64 catch_up(const std::shared_ptr<ring_reader>& ring, writers state);

  // Polls more often for a while.
  void expect_records();

  // Calls use() while no other thread changes any ring_reader.
  template <class Use>
  auto inspect(Use use) {
    const std::lock_guard lock(mutex_);
    return use();
  }

 private:
  using lock_type = std::unique_lock<std::mutex>;

  struct job {
    std::shared_ptr<ring_reader> ring;
    claim taken;
    batch_renderer renderer;
    decoded result;
    bool rendered = false;
  };

  struct watched_ring {
    std::shared_ptr<ring_reader> ring;
    wire::u64 cursor = 0;
    assembler::duration stuck_for{};
  };

  [[nodiscard]] bool has_room() const;
  bool render_next(const std::shared_ptr<ring_reader>& ring, lock_type& lock);
  bool render_any(lock_type& lock);
  bool write_next(lock_type& lock);
  void count_stall(const job& written);
  void write_early(job& current);
  void pass_on(const decoded& result);
  void work_off_backlog(lock_type& lock);
  void call_for_help();
  void watch_for_stalls(assembler::duration elapsed);
  void poll();
  void help();
  void start_thread(void (drain::*body)());

  pipeline& output_;
  assembler::duration patience_;
  size_t max_threads_;

  std::mutex mutex_;
  std::condition_variable job_written_;
  std::condition_variable help_wanted_;
  std::condition_variable poll_wanted_;
  std::vector<watched_ring> rings_;
  size_t next_ring_ = 0;
  std::deque<std::unique_ptr<job>> jobs_;  // in the order to write them
  std::vector<std::unique_ptr<job>> spare_jobs_;
  std::vector<std::thread> threads_;
  size_t idle_helpers_ = 0;
  bool writing_ = false;
  bool backlog_ = false;
  bool stalled_ = false;
  bool stopping_ = false;
  std::atomic<bool> expecting_ = false;
  std::atomic<bool> dozing_ = false;
};

}  // namespace devprint::cuda
