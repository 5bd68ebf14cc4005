// Delivers a kernel's text when the host learns that the kernel has finished.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "cuda/context_ring.hpp"
#include "cuda/launch_ledger.hpp"
#include "sources/ring/drain.hpp"

namespace devprint::cuda {

// Thread-safe. What is not said to wait for or ask the driver may run in a stream callback.
class delivery {
 public:
  using ring_pointer = std::shared_ptr<const context_ring>;

  explicit delivery(pipeline& output) : output_(output), drain_(output) {}

  void add_ring(ring_pointer ring);
  [[nodiscard]] ring_pointer ring_of(CUcontext context) const;
  [[nodiscard]] bool has_rings() const { return has_rings_.load(std::memory_order_acquire); }

  // Delivers the rest of a destroyed context's text.
  void remove_ring(CUcontext context);

  // Calls use(launch_ledger&) under the lock.
  template <class Use>
  auto with_ledger(Use use) {
    const std::lock_guard lock(mutex_);
    return use(ledger_);
  }

  launch_ledger::ticket begin_launch(const stream_id& stream, std::optional<uint32_t> shape);

  // Writes the lines that have arrived in any ring, and also the open lines of the launches that
  // the ledger shows to be finished. So a wrong entry in the ledger can delay a fragment but not a
  // line.
  void deliver_finished();

  // Calls prove(launch_ledger&). Returns true if that leaves no launch and no text outstanding,
  // which is the common case, and is decided under one lock.
  template <class Prove>
  bool prove_and_retire(Prove prove) {
    const std::lock_guard lock(mutex_);
    prove(ledger_);
    return retire_if_silent();
  }

  // Writes the lines that have arrived, and closes none.
  void deliver_arrived();

  // Writes all that can be saved from a context that has faulted.
  void deliver_faulted(CUcontext context);
  // The same, asking the driver which those are.
  void deliver_after_fault();

  // An assert's message ends its kernel, and follows all that the kernel has printed.
  void deliver_before_assert();

  [[nodiscard]] bool has_undelivered_text();

  // Before a context goes: delivers while its kernels run and print. Returns false if one is still
  // running after 2 s of silence, or 10 s in all.
  bool outwait(CUcontext context);

  void outwait_all();

  // Before a launch: uploads the filters, if Python has changed the options.
  void follow_options();

  // outwait() for every context, with a notice for kernels that are left running. Returns the
  // contexts that have none.
  std::vector<CUcontext> finish_for_exit();

 private:
  using ring_list = std::vector<ring_pointer>;

  [[nodiscard]] std::shared_ptr<const ring_list> rings() const;
  bool retire_if_silent();
  void deliver_finished(const context_ring& ring);
  void deliver_all(const context_ring& ring, launch_state state);

  pipeline& output_;
  drain drain_;
  mutable std::mutex mutex_;
  launch_ledger ledger_;
  std::atomic<bool> has_rings_ = false;
  std::atomic<const options*> uploaded_options_ = &current_options();
  std::shared_ptr<const ring_list> rings_ =
      std::make_shared<ring_list>();  // replaced, never changed
};

}  // namespace devprint::cuda
