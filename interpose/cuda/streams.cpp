#include "cuda/streams.hpp"

#include "core/host_order.hpp"
#include "cuda/session.hpp"
#include "support/notice.hpp"

namespace devprint::cuda {
namespace {

delivery& output() { return current_session().output(); }

bool has_launches() {
  return current_session().modules().is_in_use() &&
         !output().with_ledger([](launch_ledger& ledger) { return ledger.empty(); });
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().stream_capture(stream, &capture) != CUDA_SUCCESS ||
         capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Nothing for a stream that is capturing: its work is only being recorded.
std::optional<stream_id> identify(CUstream stream) {
  using enum stream_id::sort;
  if (stream != CU_STREAM_LEGACY && is_capturing(stream)) return std::nullopt;
  const auto [context, green] = place_of(stream);
  if (context == nullptr) return std::nullopt;
  if (stream == CU_STREAM_LEGACY)
    return green != nullptr ? stream_id{context, green, non_blocking, green}
                            : stream_id{context, stream, legacy};
  if (stream == CU_STREAM_PER_THREAD) {
    static thread_local const char this_thread = 0;
    return stream_id{context, &this_thread, green != nullptr ? non_blocking : blocking, green};
  }
  unsigned flags = 0;
  if (driver().stream_flags(stream, &flags) != CUDA_SUCCESS) return std::nullopt;
  const bool is_free = (flags & CU_STREAM_NON_BLOCKING) != 0 || green != nullptr;
  return stream_id{context, stream, is_free ? non_blocking : blocking, green};
}

// Calls update(ledger, id) unless the stream is capturing.
template <class Update>
void update_stream(CUstream stream, Update update) {
  if (const auto id = identify(stream))
    output().with_ledger([&](launch_ledger& ledger) { update(ledger, *id); });
}

void deliver_if_fault(CUresult result) {
  if (is_fault(result)) guarded([] { output().deliver_after_fault(); });
}

}  // namespace

launch_watch::launch_watch(CUfunction function, CUstream stream, std::optional<uint32_t> shape) {
  guarded([&] {
    session& state = current_session();
    const auto loaded = state.modules().is_in_use() ? state.modules().find(function) : nullptr;
    if (loaded == nullptr) return;
    const auto id = identify(stream);
    // A captured kernel runs in the context of its stream too.
    CUcontext context = id ? id->context : place_of(stream).context;
    if (context == nullptr) return;
    state.prepare(*loaded, context);
    if (id) begin(stream, *id, shape);
  });
}

launch_watch::launch_watch(CUstream stream) {
  guarded([&] {
    if (!current_session().modules().is_in_use()) return;
    if (const auto id = identify(stream)) begin(stream, *id, std::nullopt);
  });
}

void launch_watch::begin(CUstream stream, const stream_id& id, std::optional<uint32_t> shape) {
  before_launch();
  if (!output().has_rings()) return;
  current_session().arm_exit_handler();
  output().follow_options();
  stream_ = stream;
  id_ = id;
  ticket_ = output().begin_launch(id, shape);
}

CUresult launch_watch::end(CUresult result) {
  if (ticket_) {
    guarded([&] {
      output().with_ledger(
          [&](launch_ledger& ledger) { ledger.end_launch(*ticket_, id_, result == CUDA_SUCCESS); });
    });
  }
  static const bool launches_wait = is_switched_on("CUDA_LAUNCH_BLOCKING");
  if (launches_wait && stream_ != nullptr)
    return wait_watch("cuLaunchKernel").stream_maybe_done(result, stream_);
  deliver_if_fault(result);
  return result;
}

void prepare_node(const void* function, CUcontext context) {
  guarded([&] {
    const auto loaded = current_session().modules().find(function);
    if (loaded == nullptr) return;
    if (loaded->owner != nullptr) return current_session().prepare(*loaded, loaded->owner);
    if (context == nullptr) context = current_context();
    if (context == nullptr) return;
    const setup_scope scope(context);
    current_session().prepare(*loaded, current_owner());
  });
}

void note_event_record(CUevent event, CUstream stream) {
  guarded([&] {
    if (has_launches())
      update_stream(stream, [&](launch_ledger& ledger, const stream_id& id) {
        ledger.record_event(event, id);
      });
  });
}

void note_event_wait(CUstream stream, CUevent event) {
  guarded([&] {
    if (has_launches())
      update_stream(stream, [&](launch_ledger& ledger, const stream_id& id) {
        ledger.wait_for_event(id, event);
      });
  });
}

void note_stream_destruction(CUstream stream) {
  guarded(
      [&] { output().with_ledger([&](launch_ledger& ledger) { ledger.forget_stream(stream); }); });
}

wait_watch::wait_watch(std::string_view symbol) : symbol_(symbol) {
  guarded([&] {
    if (!output().has_rings()) return;
    output().with_ledger([&](launch_ledger& ledger) {
      if (!ledger.empty()) before_ = ledger.now();
    });
  });
}

template <class Prove>
CUresult wait_watch::conclude(CUresult result, Prove prove) {
  if (result == CUDA_SUCCESS) {
    guarded([&] {
      if (!output().has_rings()) return;
      const bool is_done = output().prove_and_retire([&](launch_ledger& ledger) {
        if (before_) prove(ledger, *before_);
      });
      if (!is_done) output().deliver_finished();
    });
  }
  deliver_if_fault(result);
  after_wait(symbol_);
  return result;
}

CUresult wait_watch::context_done(CUresult result, CUcontext context) {
  if (before_ && context == nullptr) context = current_context();
  return conclude(result, [&](launch_ledger& ledger, launch_ledger::ticket before) {
    ledger.context_finished(context, before);
  });
}

CUresult wait_watch::stream_done(CUresult result, CUstream stream) {
  const auto id = before_ && result == CUDA_SUCCESS ? identify(stream) : std::nullopt;
  return conclude(result, [&](launch_ledger& ledger, launch_ledger::ticket before) {
    if (id) ledger.stream_finished(*id, before);
  });
}

CUresult wait_watch::event_done(CUresult result, CUevent event) {
  return conclude(result, [&](launch_ledger& ledger, launch_ledger::ticket before) {
    ledger.event_finished(event, before);
  });
}

CUresult wait_watch::something_done(CUresult result) {
  return conclude(result, [](launch_ledger& /*ledger*/, launch_ledger::ticket /*before*/) {});
}

CUresult wait_watch::stream_maybe_done(CUresult result, CUstream stream) {
  deliver_if_fault(result);
  guarded([&] {
    if (result != CUDA_SUCCESS || !output().has_rings() || !output().has_undelivered_text()) return;
    const bool returns_early = symbol_.find("Async") != std::string_view::npos;
    // A query would break a capture, even one on a stream that the legacy stream only waits for.
    if (!is_capturing(stream)) {
      const setup_scope scope(current_context());
      if (stream_done(driver().query_stream(stream), stream) != CUDA_ERROR_NOT_READY) return;
    }
    // A copy from the host waits for earlier kernels, yet returns with its own transfer in flight.
    if (!returns_early) output().deliver_arrived();
  });
  after_wait(symbol_);
  return result;
}

// The graph may get its first printing kernel later.
callback_step step_before_host_node() {
  return {[](bool) { output().deliver_arrived(); }, true};
}

callback_step step_before_callback(CUstream stream) {
  if (stream != CU_STREAM_LEGACY && is_capturing(stream)) return step_before_host_node();
  const auto id = output().has_rings() ? identify(stream) : std::nullopt;
  if (!id) return {};
  const auto before = output().with_ledger([](launch_ledger& ledger) { return ledger.now(); });
  return {[queue = *id, before](bool succeeded) {
    if (!succeeded) return output().deliver_faulted(queue.context);
    output().with_ledger([&](launch_ledger& ledger) { ledger.stream_finished(queue, before); });
    output().deliver_finished();
  }};
}

}  // namespace devprint::cuda
