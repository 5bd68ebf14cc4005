#include "cuda/session.hpp"

#include <utility>

#include "cuda/graft/writer.hpp"
#include "cuda/graft/writer_state.hpp"
#include "cuda/streams.hpp"
#include "ending/exit_sequence.hpp"
#include "sources/messages/earlier_headers.hpp"
#include "support/notice.hpp"

namespace devprint::cuda {
namespace {

// With a ring beside it, this keeps a context within 64 MiB of pinned memory.
constexpr size_t larger_fifo = 46 << 20;

// Ample if the driver does not say.
size_t limit_of(CUlimit which) {
  size_t size = SIZE_MAX;
  driver().get_limit(&size, which);
  return size;
}

// 0 if the code for this device has no such global, or else the launch will report a fault.
CUdeviceptr find_global(const printing_module& loaded, const char* symbol) {
  CUdeviceptr global = 0;
  size_t size = 0;
  const CUresult found = loaded.library != nullptr
                             ? driver().library_global(&global, &size, loaded.library, symbol)
                             : driver().module_global(&global, &size, loaded.module, symbol);
  if (found == CUDA_ERROR_NOT_FOUND || is_fault(found)) return 0;
  check(found, "set up device output");
  return global;
}

}  // namespace

void session::add_module(printing_module loaded) {
  if (loaded.owner != nullptr) note_if_primary(loaded.owner);
  if (!loaded.is_grafted()) has_ungrafted_module_ = true;
  modules_.add(std::move(loaded));
}

void session::prepare(const printing_module& loaded, CUcontext context) {
  if (modules_.is_ready(loaded, context)) return;
  const std::lock_guard lock(setup_mutex_);
  if (modules_.is_ready(loaded, context)) return;
  const setup_scope scope(context);
  note_if_primary(context);
  // The driver allows this only before a context's first kernel that can print.
  if (has_ungrafted_module_ && limit_of(CU_LIMIT_PRINTF_FIFO_SIZE) < larger_fifo)
    driver().set_limit(CU_LIMIT_PRINTF_FIFO_SIZE, larger_fifo);

  CUdeviceptr headers = 0;
  std::string obstacle = loaded.graft.reason;
  if (loaded.is_grafted() && limit_of(CU_LIMIT_STACK_SIZE) < writer_stack_bytes)
    obstacle = fmt::format("its context has under {} bytes of stack", writer_stack_bytes);
  try {
    headers = find_global(loaded, headers_global);
    if (headers != 0) ring_for(context)->bind(headers);
    if (const CUdeviceptr earlier = find_global(loaded, earlier_headers_global)) {
      report_earlier_headers();
      ring_for(context)->silence(earlier);
    }
    if (const CUdeviceptr writer = obstacle.empty() ? find_global(loaded, writer_global) : 0)
      ring_for(context)->bind(writer);
  } catch (const std::runtime_error& error) {
    // The headers have nothing to fall back on, so the next launch tries again.
    if (headers != 0) return notice_loss("{}; this launch's output is lost", error.what());
    obstacle = fmt::format("devprint {}", error.what());
  }
  if (!obstacle.empty()) {
    const std::lock_guard reason_lock(mutex_);
    weakened_because_ = obstacle;
  }
  modules_.set_ready(loaded, context);
}

delivery::ring_pointer session::ring_for(CUcontext context) {
  const auto ring = delivery_.ring_of(context);
  return ring != nullptr ? ring : delivery_.add_ring(context);
}

size_t session::least_stack() {
  return delivery_.ring_of(current_owner()) != nullptr ? writer_stack_bytes : 0;
}

// `context` is current. The calls that destroy a primary context name only its device.
void session::note_if_primary(CUcontext context) {
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  CUcontext primary = nullptr;
  if (driver().context_device(&device) != CUDA_SUCCESS ||
      driver().primary_state(device, &flags, &active) != CUDA_SUCCESS || active == 0 ||
      primary_context(device) == context ||
      driver().primary_retain(&primary, device) != CUDA_SUCCESS) {
    return;
  }
  driver().primary_release(device);
  const std::lock_guard lock(mutex_);
  primaries_[device] = primary;
}

CUcontext session::primary_context(CUdevice device) {
  const std::lock_guard lock(mutex_);
  const auto found = primaries_.find(device);
  return found != primaries_.end() ? found->second : nullptr;
}

void session::forget_released_contexts() {
  std::unique_lock lock(mutex_);
  const auto known = primaries_;
  lock.unlock();
  for (const auto& [device, context] : known) {
    unsigned flags = 0;
    int active = 1;
    driver().primary_state(device, &flags, &active);
    if (active == 0) forget_context(context);
  }
}

void session::finish_context(CUcontext context) {
  const auto ring = delivery_.ring_of(context);
  if (ring != nullptr && wait_for_kernels(*ring)) avoid_leak_report(context);
}

// The driver frees a ring with its context, but compute-sanitizer calls that a leak. Nobody else
// gets this, as freeing waits for every kernel and would strand a graph that is replayed later.
void session::avoid_leak_report(CUcontext context) {
  const auto ring = delivery_.ring_of(context);
  if (ring == nullptr || !is_under_sanitizer() || ring->has_faulted()) return;
  const std::lock_guard lock(setup_mutex_);
  const setup_scope scope(context);
  modules_.set_none_ready(context);
  delivery_.remove_ring(context);
  ring->give_back();
}

void session::forget_context(CUcontext context) {
  forget_stream_ids();
  modules_.forget_context(context);
  delivery_.remove_ring(context);
  const std::lock_guard lock(mutex_);
  std::erase_if(primaries_, [&](const auto& entry) { return entry.second == context; });
}

void session::before_driver_text(stream which) {
  if (which == stream::err) return delivery_.deliver_before_assert();
  delivery_.deliver_arrived();
  const std::lock_guard lock(mutex_);
  if (weakened_because_.empty() || current_options().graft == graft_mode::never) return;
  notice("a module uses the driver's printf, which can interleave and drop lines, because {}",
         std::exchange(weakened_because_, {}));
}

}  // namespace devprint::cuda
