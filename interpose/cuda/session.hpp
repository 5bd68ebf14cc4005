// The process's CUDA state: which modules print, and what each context needs so that they can.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>

#include "cuda/delivery.hpp"
#include "cuda/module_registry.hpp"
#include "support/process_local.hpp"

namespace devprint::cuda {

// Thread-safe.
class session {
 public:
  module_registry& modules() { return modules_; }
  delivery& output() { return delivery_; }

  void add_module(printing_module loaded);

  // Before a kernel can run: binds a module's writers to the context's ring, making the ring if
  // need be, and enlarges the driver's FIFO for modules that are not grafted. A grafted one that
  // cannot be bound keeps the driver's printf. `context` is not a green one.
  void prepare(const printing_module& loaded, CUcontext context);

  // How low the current context's stack limit may go: the writer must have some to borrow.
  size_t least_stack();

  // Null unless the device's primary context has had a module that prints.
  CUcontext primary_context(CUdevice device);

  // Before a call that destroys a context: waits for its kernels, as wait_for_kernels() does.
  void finish_context(CUcontext context);

  // After the driver has destroyed a context.
  void forget_context(CUcontext context);

  // The same for the primary contexts that have lost their last user.
  void forget_released_contexts();

  // For a context whose kernels have finished, and that is about to go.
  void avoid_leak_report(CUcontext context);

  // Called before the driver's own text is written.
  void before_driver_text(stream which);

 private:
  void note_if_primary(CUcontext context);
  delivery::ring_pointer ring_for(CUcontext context);

  module_registry modules_;
  delivery delivery_;
  std::mutex setup_mutex_;  // held across driver calls, so never taken to deliver text
  std::mutex mutex_;
  std::unordered_map<CUdevice, CUcontext> primaries_;
  std::string weakened_because_;
  std::atomic<bool> has_ungrafted_module_ = false;
};

inline session& current_session() { return process_local<session>(); }

}  // namespace devprint::cuda
