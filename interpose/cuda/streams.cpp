#include "cuda/streams.hpp"

#include "cuda/session.hpp"
#include "output/host_order.hpp"
#include "output/notice.hpp"

namespace devprint::cuda {
namespace {

delivery& output() { return current_session().output(); }

bool has_launches() {
  return current_session().modules().is_in_use() &&
         !output().with_ledger([](launch_ledger& ledger) { return ledger.empty(); });
}

// Nothing for a stream that is capturing: its work is only being recorded.
std::optional<stream_id> identify(CUstream stream) {
  if (stream == CU_STREAM_LEGACY)
    return stream_id{current_context(), stream, stream_id::sort::legacy};
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (driver().stream_capture(stream, &capture) != CUDA_SUCCESS ||
      capture != CU_STREAM_CAPTURE_STATUS_NONE)
    return std::nullopt;
  if (stream == CU_STREAM_PER_THREAD) {
    static thread_local const char this_thread = 0;
    return stream_id{current_context(), &this_thread, stream_id::sort::blocking};
  }
  CUcontext context = nullptr;
  unsigned flags = 0;
  if (driver().stream_context(stream, &context) != CUDA_SUCCESS ||
      driver().stream_flags(stream, &flags) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  return stream_id{context, stream,
                   (flags & CU_STREAM_NON_BLOCKING) != 0 ? stream_id::sort::non_blocking
                                                         : stream_id::sort::blocking};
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
    CUcontext context = id ? id->context : current_context();
    if (context == nullptr) return;
    state.prepare(*loaded, context);
    if (id) before_launch();
    if (id && loaded->is_grafted()) begin(*id, shape);
  });
}

launch_watch::launch_watch(CUstream stream) {
  guarded([&] {
    if (!current_session().modules().is_in_use()) return;
    const auto id = identify(stream);
    if (id) before_launch();
    if (id && output().ring_of(id->context) != nullptr) begin(*id, std::nullopt);
  });
}

void launch_watch::begin(const stream_id& stream, std::optional<uint32_t> shape) {
  current_session().arm_exit_handler();
  output().follow_options();
  stream_ = stream;
  ticket_ = output().begin_launch(stream, shape);
}

CUresult launch_watch::end(CUresult result) {
  if (ticket_) {
    guarded([&] {
      output().with_ledger([&](launch_ledger& ledger) {
        ledger.end_launch(*ticket_, stream_, result == CUDA_SUCCESS);
      });
    });
  }
  deliver_if_fault(result);
  return result;
}

void prepare_node(const void* function, CUcontext context) {
  guarded([&] {
    const auto loaded = current_session().modules().find(function);
    if (context == nullptr) context = current_context();
    if (loaded != nullptr && context != nullptr) current_session().prepare(*loaded, context);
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
    if (!current_session().modules().is_in_use()) return;
    output().with_ledger([&](launch_ledger& ledger) {
      if (!ledger.empty()) before_ = ledger.now();
    });
  });
}

template <class Prove>
CUresult wait_watch::conclude(CUresult result, Prove prove) {
  if (before_ && result == CUDA_SUCCESS) {
    guarded([&] {
      if (output().prove_and_retire([&](launch_ledger& ledger) { prove(ledger, *before_); }))
        return;
      output().deliver_finished();
      // The ledger does not see every way of ordering work, such as events that a graph records.
      if (symbol_.find("Query") == std::string_view::npos && has_launches())
        output().deliver_arrived();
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

CUresult wait_watch::stream_maybe_done(CUresult result, CUstream stream) {
  deliver_if_fault(result);
  guarded([&] {
    if (!before_ || result != CUDA_SUCCESS) return;
    // A query would break a capture, even one on a stream that the legacy stream only waits for.
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!output().has_undelivered_text() ||
        driver().stream_capture(stream, &capture) != CUDA_SUCCESS ||
        capture != CU_STREAM_CAPTURE_STATUS_NONE) {
      return;
    }
    const setup_scope scope(current_context());
    // A copy from the host waits for earlier kernels, yet returns with its own transfer in flight.
    if (stream_done(driver().query_stream(stream), stream) == CUDA_ERROR_NOT_READY &&
        symbol_.find("Async") == std::string_view::npos) {
      output().deliver_arrived();
    }
  });
  after_wait(symbol_);
  return result;
}

callback_step step_before_callback(CUstream stream) {
  if (!output().has_rings()) return {};
  const auto id = identify(stream);
  if (!id) return {[](bool) { output().deliver_arrived(); }, true};
  const auto before = output().with_ledger([](launch_ledger& ledger) { return ledger.now(); });
  return {[queue = *id, before](bool succeeded) {
    if (!succeeded) return output().deliver_faulted(queue.context);
    output().with_ledger([&](launch_ledger& ledger) { ledger.stream_finished(queue, before); });
    output().deliver_finished();
  }};
}

}  // namespace devprint::cuda
