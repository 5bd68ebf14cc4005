// A ring, set up in one CUDA context.
#pragma once

#include <atomic>
#include <memory>

#include "cuda/driver.hpp"
#include "sources/ring/ring_source.hpp"

namespace devprint::cuda {

// What it takes from the driver is freed with the context at the latest, so it has no destructor to
// fail after a fault or during exit.
class context_ring final : public ring_source {
 public:
  // `context` must be current, in a setup_scope. Throws if the driver has no memory for it.
  context_ring(drain& workers, CUcontext context, CUdevice device);

  [[nodiscard]] CUcontext context() const { return context_; }

  // When its test succeeds, the kernels' text has been written.
  std::function<bool()> watch_kernels() override;
  void finish(bool have_kernels_finished) override;

  // A known fault is not asked about again: compute-sanitizer counts each failed call as an error.
  [[nodiscard]] bool has_faulted() const {
    if (!faulted_ && is_fault(driver().query_stream(stream_))) faulted_ = true;
    return faulted_;
  }
  // Writes all that can be saved.
  void deliver_after_fault();

  // Points a grafted module's global at this ring.
  void bind(CUdeviceptr global) const { upload(global, &state_, sizeof state_); }
  // Keeps a module of the earlier headers from saying that the library is missing.
  void silence(CUdeviceptr global) const;

  // Frees it sooner. No kernel may use the ring again.
  void give_back() const;

  // Changes --block, --thread and --level on the device.
  void set_filters(const options& chosen);

 private:
  void start_upload(CUdeviceptr to, const void* from, size_t size) const;
  void upload(CUdeviceptr to, const void* from, size_t size) const;

  CUcontext context_;
  std::atomic<const options*> filters_ = &current_options();
  CUstream stream_ = nullptr;
  CUdeviceptr state_ = 0;
  bool is_pinned_ = false;
  mutable std::atomic<bool> faulted_ = false;
};

}  // namespace devprint::cuda
