// Turns the text that a runtime writes into records, and passes them to the pipeline in batches.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "opencl/launch_ledger.hpp"
#include "opencl/loss_counter.hpp"
#include "opencl/tag.hpp"
#include "output/pipeline.hpp"
#include "output/process_local.hpp"

namespace devprint::opencl {

// What one write of a runtime holds.
enum class framing : uint8_t {
  host_call,     // one call, from the host thread that runs its work-group
  host_piece,    // any part of a call, likewise
  whole_groups,  // all that some work-groups printed, one group after another
  device_piece,  // any part of a call, whose tag names its launch
};

// Thread-safe. It starts a thread when the first text arrives.
class collector {
 public:
  // It must never be destroyed.
  explicit collector(pipeline& output = process_local<pipeline>())
      : pipeline_(output), source_(output.new_source()) {}

  void add(std::string_view text, framing unit);

  // Writes all the text of finished launches, and the whole lines of the others.
  void deliver();

  // Likewise, but calls no OpenCL function, and so takes every launch to be running.
  void deliver_whole_lines() { deliver_as_of({.idle = false}); }

  // Waits for the launches to finish, as long as they keep printing. Returns whether they have.
  bool outwait_launches();

  // Writes everything, and reports unfinished launches.
  void finish_for_exit();

  // Has the thread write everything, and waits a short time for that. Async-signal-safe.
  void deliver_after_fault();

  // Untagged text will get a notice: a kernel has been launched from a binary of unknown origin.
  void suspect_untagged_text() { suspects_untagged_ = true; }

  launch_ledger& ledger() { return ledger_; }

 private:
  // A thread of the runtime.
  struct writer {
    tag_scanner scanner;
    bool in_tagged_call = false;
    uint16_t item = 0;
    block_id block{};
    progress seen{};    // as its latest tag began
    uint64_t date = 0;  // of its latest call, by the ledger's clock
  };

  void begin_call(writer& from, tag value, framing unit);
  void add_text(const writer& from, std::string_view text);
  void end_record();
  void pass_on();
  void end_streams();
  void deliver_as_of(const progress& now);
  void settle_all(launch_state state);
  void keep_time();

  launch_ledger ledger_;
  pipeline& pipeline_;
  uint64_t source_;

  std::mutex mutex_;
  std::unordered_map<std::thread::id, writer> writers_;
  record_list records_;
  const writer* recording_ = nullptr;
  uint16_t recorded_item_ = 0;
  bool has_tagged_text_ = false;
  uint64_t groups_ = 0;
  loss_counter losses_;
  bool has_thread_ = false;
  std::condition_variable wake_;
  std::atomic<bool> holds_text_ = false;
  std::atomic<bool> faulted_ = false;
  std::atomic<bool> suspects_untagged_ = false;
  std::atomic<uint64_t> writes_ = 0;
};

}  // namespace devprint::opencl
