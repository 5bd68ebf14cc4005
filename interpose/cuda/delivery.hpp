// Delivers a kernel's text when the host learns that the kernel has finished.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/launch_table.hpp"
#include "cuda/context_ring.hpp"
#include "support/process_local.hpp"

namespace devprint::cuda {

// Thread-safe. What is not said to ask the driver may run in a stream callback.
class delivery {
 public:
  using ring_pointer = std::shared_ptr<context_ring>;

  // Asks the driver. `context` must be current, in a setup_scope.
  ring_pointer add_ring(CUcontext context);
  [[nodiscard]] ring_pointer ring_of(CUcontext context) const;
  [[nodiscard]] bool has_rings() const { return has_rings_.load(std::memory_order_acquire); }

  // Delivers the rest of a destroyed context's text.
  void remove_ring(CUcontext context);

  // Before a launch. It takes no lock, unless the rings or the options have changed.
  void expect_text();

  // Whether all that finished kernels have printed is written. It takes no lock.
  [[nodiscard]] bool is_up_to_date() const {
    return ring_memory::are_all_quiet() && output_.is_idle();
  }

  // After a wait: writes the lines that have arrived in any ring, calls prove() to tell the launch
  // table what has finished, and writes those launches' open lines.
  template <class Prove>
  void deliver(Prove prove) {
    if (is_up_to_date()) return prove();
    deliver_arrived();
    prove();
    close_finished_lines();
  }

  // Writes the lines that have arrived, and closes none.
  void deliver_arrived();

  // Writes all that can be saved from a context that has faulted.
  void deliver_faulted(CUcontext context);
  // The same, asking the driver which those are.
  void deliver_after_fault();

  // An assert's message ends its kernel, and follows all that the kernel has printed.
  void deliver_before_assert();

  // Has the next launch arm the exit sequence again.
  void note_exit() { ++ring_changes_; }

 private:
  using ring_list = std::vector<ring_pointer>;

  [[nodiscard]] std::shared_ptr<const ring_list> rings() const;
  void close_finished_lines();

  pipeline& output_ = process_local<pipeline>();
  drain drain_{output_};
  std::atomic<bool> has_rings_ = false;
  std::atomic<uint64_t> ring_changes_ = 0;
  // What expect_text() has last readied the rings for.
  std::atomic<const options*> ready_options_ = nullptr;
  std::atomic<uint64_t> ready_changes_ = 0;
  alignas(64) mutable std::mutex mutex_;
  std::shared_ptr<const ring_list> rings_ = std::make_shared<ring_list>();  // only replaced
};

}  // namespace devprint::cuda
