// Turns the text that a runtime writes into records, and passes them to the pipeline in batches.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "core/pipeline.hpp"
#include "opencl/arrival_log.hpp"
#include "opencl/call_log.hpp"
#include "opencl/gpu_tag.hpp"
#include "opencl/launch_ledger.hpp"
#include "opencl/loss_counter.hpp"
#include "opencl/tag.hpp"
#include "support/process_local.hpp"

namespace devprint::opencl {

// Thread-safe. When the first text arrives, it has the clock poll it and fatal signals watched: a
// kernel that runs on the host takes the process with it when it faults.
class collector final : public source {
 public:
  // It must outlast the pipeline's clock.
  explicit collector(pipeline& output = process_local<pipeline>())
      : pipeline_(output), source_(output.new_source().source) {}

  // One call, from the host thread that runs its work-group, with or without a tag at its start.
  void add_call(std::string_view text);
  // Likewise from a runtime that says who made it.
  void add_call(tag from, std::string_view text);
  // All that some work-groups printed, one group after another.
  void add_groups(std::string_view text);
  void add_groups(const call_log& calls);
  // A GPU's call is any number of pieces from one thread. An untagged one has a serial of 0.
  void add_piece(std::string_view text);
  void end_gpu_call(gpu_tag from, std::string_view last_piece);

  // Writes all the text of finished launches, and the whole lines of the others.
  void deliver();

  // Likewise, but calls no OpenCL function, and so takes every launch to be running.
  void deliver_whole_lines() { deliver_as_of({.idle = false}); }

  activity poll() override;
  void flush() override;
  std::function<bool()> watch_kernels() override {
    return [this] { return ledger_.observe().idle; };
  }
  uint64_t arrivals() override { return batches_; }
  void finish(bool have_kernels_finished) override;
  // A runtime's thread may still be using its compiler for the kernel that is waited for.
  [[nodiscard]] bool must_finish_before_exit_handlers() const override { return true; }

  // Untagged text will get a notice: a kernel has been launched from a binary of unknown origin.
  void suspect_untagged_text() { suspects_untagged_ = true; }

  launch_ledger& ledger() { return ledger_; }

 private:
  // A thread of the runtime.
  struct alignas(64) writer {
    std::mutex mutex;  // taken after the collector's
    arrival_log::lane lane;
    caller latest;
    uint64_t date = 0;   // of its latest call, by the ledger's clock
    text_buffer pieces;  // of a GPU's unfinished call; no other thread reads them
  };

  writer& this_writer();
  template <class Work>
  void write_as_this_thread(Work work);
  template <class Work>
  void write_at_once(Work work);
  caller begin_group(uint32_t group);
  void ask_for_poll();

  // These need the lock.
  template <class Work>
  void gather(Work while_writers_wait);
  void gather();
  void record(caller from, std::string_view text);
  void pass_on();
  void end_streams();

  void deliver_as_of(const progress& now);

  arrival_log calls_;
  launch_ledger ledger_;
  pipeline& pipeline_;
  uint16_t source_;
  std::atomic<uint64_t> groups_ = 0;
  std::atomic<uint64_t> batches_ = 0;
  std::atomic<bool> holds_text_ = false;
  std::atomic<bool> suspects_untagged_ = false;

  alignas(64) std::mutex mutex_;
  // Never erased, as each thread keeps the address of its own. A later thread reuses the id.
  std::unordered_map<std::thread::id, writer> writers_;
  record_list records_;
  size_t recorded_bytes_ = 0;
  loss_counter losses_;
  bool has_tagged_text_ = false;
};

}  // namespace devprint::opencl
