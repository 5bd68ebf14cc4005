// A ring, set up in one CUDA context.
#pragma once

#include <atomic>
#include <memory>

#include "cuda/driver.hpp"
#include "sources/ring/ring_reader.hpp"

namespace devprint::cuda {

// What it takes from the driver is freed with the context at the latest, so it has no destructor to
// fail after a fault or during exit.
class context_ring {
 public:
  // `context` must be current, in a setup_scope. Throws if the driver has no memory for it.
  context_ring(CUcontext context, uint64_t source);

  [[nodiscard]] CUcontext context() const { return context_; }
  [[nodiscard]] const std::shared_ptr<ring_reader>& reader() const { return reader_; }

  // A known fault is not asked about again: compute-sanitizer counts each failed call as an error.
  [[nodiscard]] bool has_faulted() const {
    if (!faulted_ && is_fault(driver().query_stream(stream_))) note_fault();
    return faulted_;
  }
  void note_fault() const { faulted_ = true; }

  // Points a grafted module's global at this ring.
  void bind(CUdeviceptr global) const { upload(global, &state_, sizeof state_); }

  // Frees it sooner. No kernel may use the ring again.
  void give_back() const;

  // Changes --block, --thread and --level on the device.
  void set_filters(const options& chosen) const;

 private:
  void start_upload(CUdeviceptr to, const void* from, size_t size) const;
  void upload(CUdeviceptr to, const void* from, size_t size) const;

  CUcontext context_;
  std::shared_ptr<ring_reader> reader_;
  CUstream stream_ = nullptr;
  CUdeviceptr state_ = 0;
  bool is_pinned_ = false;
  mutable std::atomic<bool> faulted_ = false;
};

}  // namespace devprint::cuda
