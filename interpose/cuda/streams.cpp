#include "cuda/streams.hpp"

#include <bit>

#include "core/host_order.hpp"
#include "cuda/graphs.hpp"
#include "cuda/session.hpp"
#include "support/notice.hpp"
#include "support/thread_cache.hpp"

namespace devprint::cuda {
namespace {

constinit cache_version stream_ids_version;

delivery& output() { return current_session().output(); }
launch_table& launches() { return process_local<launch_table>(); }

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().stream_capture(stream, &capture) != CUDA_SUCCESS ||
         capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Its work is then only being recorded.
bool is_being_captured(CUstream stream) {
  return stream != CU_STREAM_LEGACY && is_capturing(stream);
}

stream_id ask_for_id(CUstream stream) {
  using enum stream_id::sort;
  const auto [context, green] = place_of(stream);
  if (context == nullptr) return {};
  if (stream == CU_STREAM_LEGACY)
    return green != nullptr ? stream_id{context, green, non_blocking, green}
                            : stream_id{context, stream, legacy};
  if (stream == CU_STREAM_PER_THREAD) {
    // Never used again, as a thread's kernels can outlive it. No handle is odd.
    static std::atomic<uintptr_t> threads = 0;
    static thread_local const uintptr_t this_thread = 2 * ++threads + 1;
    return {context, std::bit_cast<const void*>(this_thread),
            green != nullptr ? non_blocking : blocking, green};
  }
  unsigned flags = 0;
  if (driver().stream_flags(stream, &flags) != CUDA_SUCCESS) return {};
  const bool is_free = (flags & CU_STREAM_NON_BLOCKING) != 0 || green != nullptr;
  return {context, stream, is_free ? non_blocking : blocking, green};
}

// Its context is null if the driver does not know the stream. That must not be capturing.
stream_id identify(CUstream stream) {
  static thread_local constinit thread_cache<stream_id, 512> known;
  const bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return known.get({stream, is_default ? current_context() : nullptr}, stream_ids_version,
                   [&](stream_id& id) { return (id = ask_for_id(stream)).context != nullptr; });
}

// Calls update(id), unless no launch is being followed or the stream is capturing.
template <class Update>
void update_stream(CUstream stream, Update update) {
  guarded([&] {
    if (!output().has_rings() || is_being_captured(stream)) return;
    if (const stream_id id = identify(stream); id.context != nullptr) update(id);
  });
}

CUcontext context_of(const stream_id& stream) {
  return static_cast<CUcontext>(const_cast<void*>(stream.context));
}

void deliver_if_fault(CUresult result) {
  if (is_fault(result)) guarded([] { output().deliver_after_fault(); });
}

}  // namespace

launch_watch::launch_watch(CUfunction function, CUstream stream, const launch_traits& traits) {
  guarded([&] {
    module_registry& modules = current_session().modules();
    if (!modules.is_in_use() || !modules.can_print(function)) return;
    const stream_id id = is_being_captured(stream) ? stream_id() : identify(stream);
    // A captured kernel runs in the context of its stream too.
    CUcontext context = id.context != nullptr ? context_of(id) : place_of(stream).context;
    if (context == nullptr) return;
    if (!modules.is_ready(function, context)) {
      if (const auto loaded = modules.find(function)) current_session().prepare(*loaded, context);
    }
    if (id.context != nullptr) begin(stream, id, traits);
  });
}

launch_watch::launch_watch(CUgraphExec graph, CUstream stream) {
  guarded([&] {
    if (!current_session().modules().is_in_use() || is_being_captured(stream)) return;
    if (const stream_id id = identify(stream); id.context != nullptr)
      begin(stream, id, {.shape = {}, .is_serial = is_chain(graph)});
  });
}

void launch_watch::begin(CUstream stream, const stream_id& id, const launch_traits& traits) {
  before_launch();
  if (!output().has_rings()) return;
  output().expect_text();
  stream_ = stream;
  id_ = id;
  ticket_ = launches().begin_launch(id, traits);
}

CUresult launch_watch::end(CUresult result) {
  if (ticket_) guarded([&] { launches().end_launch(*ticket_, id_, result == CUDA_SUCCESS); });
  static const bool launches_wait = is_switched_on("CUDA_LAUNCH_BLOCKING");
  if (launches_wait && stream_ != nullptr)
    return wait_watch(call_kind::wait).stream_maybe_done(result, stream_);
  deliver_if_fault(result);
  return result;
}

void prepare_node(const void* function, CUcontext context) {
  guarded([&] {
    const auto loaded = current_session().modules().find(function);
    if (loaded == nullptr) return;
    if (loaded->owner != nullptr) return current_session().prepare(*loaded, loaded->owner);
    if (context == nullptr) context = current_context();
    if (context == nullptr || current_session().modules().is_ready(*loaded, context)) return;
    const setup_scope scope(context);
    current_session().prepare(*loaded, current_owner());
  });
}

void note_event_record(CUevent event, CUstream stream) {
  update_stream(stream, [&](const stream_id& id) { launches().record_event(event, id); });
}

void note_event_wait(CUstream stream, CUevent event) {
  update_stream(stream, [&](const stream_id& id) { launches().wait_for_event(id, event); });
}

void note_stream_destruction(CUstream stream) {
  forget_stream_ids();
  guarded([&] {
    if (output().has_rings()) launches().forget_stream(stream);
  });
}

void forget_stream_ids() { stream_ids_version.advance(); }

wait_watch::wait_watch(call_kind kind) : kind_(kind) {
  guarded([&] {
    if (output().has_rings()) before_ = launches().now();
  });
}

template <class Prove>
CUresult wait_watch::conclude(CUresult result, Prove prove) {
  if (result == CUDA_SUCCESS) {
    guarded([&] {
      if (!output().has_rings()) return;
      output().deliver([&] {
        if (before_) prove(*before_);
      });
    });
  }
  deliver_if_fault(result);
  after_wait(kind_);
  return result;
}

CUresult wait_watch::context_done(CUresult result, CUcontext context) {
  return conclude(result, [&](ticket before) {
    launches().context_finished(context != nullptr ? context : current_context(), before);
  });
}

// A wait for a stream that is capturing fails.
CUresult wait_watch::stream_done(CUresult result, CUstream stream) {
  return conclude(result, [&](ticket before) {
    if (const stream_id id = identify(stream); id.context != nullptr)
      launches().stream_finished(id, before);
  });
}

CUresult wait_watch::event_done(CUresult result, CUevent event) {
  return conclude(result, [&](ticket before) { launches().event_finished(event, before); });
}

CUresult wait_watch::something_done(CUresult result) {
  return conclude(result, [](ticket /*before*/) {});
}

CUresult wait_watch::stream_maybe_done(CUresult result, CUstream stream) {
  deliver_if_fault(result);
  guarded([&] {
    if (result != CUDA_SUCCESS || !output().has_rings() || output().is_up_to_date()) return;
    // A query would break a capture, even one on a stream that the legacy stream only waits for.
    if (!is_capturing(stream)) {
      const setup_scope scope(current_context());
      if (stream_done(driver().query_stream(stream), stream) != CUDA_ERROR_NOT_READY) return;
    }
    // A copy from the host waits for earlier kernels, yet returns with its own transfer in flight.
    if (kind_ != call_kind::async) output().deliver_arrived();
  });
  after_wait(kind_);
  return result;
}

// The graph may get its first printing kernel later.
callback_step step_before_host_node() {
  return {[](bool) { output().deliver_arrived(); }, true};
}

callback_step step_before_callback(CUstream stream) {
  if (is_being_captured(stream)) return step_before_host_node();
  const stream_id id = output().has_rings() ? identify(stream) : stream_id();
  if (id.context == nullptr) return {};
  return {[id, before = launches().now()](bool succeeded) {
    if (!succeeded) return output().deliver_faulted(context_of(id));
    output().deliver([&] { launches().stream_finished(id, before); });
  }};
}

}  // namespace devprint::cuda
