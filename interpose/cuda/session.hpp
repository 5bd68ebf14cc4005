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

  // Before a call that destroys a context: waits for its kernels, as delivery::outwait() does.
  void finish_context(CUcontext context);

  // After the driver has destroyed a context.
  void forget_context(CUcontext context);

  // The same for the primary contexts that have lost their last user.
  void forget_released_contexts();

  // Has finish_for_exit() run at exit. Registering as late as a launch puts it before the exit
  // handlers that tear down the runtime.
  void arm_exit_handler();

  // Called before the driver's own text is written.
  void before_driver_text(stream which);

 private:
  void note_if_primary(CUcontext context);
  void avoid_leak_report(CUcontext context);
  void bind(CUdeviceptr global, CUcontext context);

  module_registry modules_;
  delivery delivery_{process_local<pipeline>()};
  std::mutex setup_mutex_;  // held across driver calls, so never taken to deliver text
  std::mutex mutex_;
  std::unordered_map<CUdevice, CUcontext> primaries_;
  std::string weakened_because_;
  std::atomic<bool> has_ungrafted_module_ = false;
  std::atomic<bool> exit_handler_armed_ = false;
};

inline session& current_session() { return process_local<session>(); }

}  // namespace devprint::cuda
