// What launches and waits do, in terms of the driver's streams and events.
#pragma once

#include <optional>

#include "core/call_kind.hpp"
#include "core/launch_table.hpp"
#include "cuda/driver.hpp"
#include "hooks/callback.hpp"

namespace devprint::cuda {

// Follows one launch from before the driver's call until after it. Streams here and below are never
// null: the default ones are given as CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
class launch_watch {
 public:
  launch_watch(CUfunction function, CUstream stream, const launch_traits& traits);
  launch_watch(CUgraphExec graph, CUstream stream);

  CUresult end(CUresult result);

 private:
  void begin(CUstream stream, const stream_id& id, const launch_traits& traits);

  CUstream stream_ = nullptr;
  stream_id id_;
  std::optional<ticket> ticket_;
};

// Readies a kernel that a graph will run. A null context is the current one.
void prepare_node(const void* function, CUcontext context);

void note_event_record(CUevent event, CUstream stream);
void note_event_wait(CUstream stream, CUevent event);
void note_stream_destruction(CUstream stream);

// After a context has gone, as the driver reuses its handles and those of its streams.
void forget_stream_ids();

// Follows one call that may wait. Each member takes that call's result and returns it. In between
// it delivers the lines in every ring, and the open lines of what the result shows to be finished.
class wait_watch {
 public:
  explicit wait_watch(call_kind kind);

  [[nodiscard]] bool follows_launches() const { return before_.has_value(); }

  CUresult context_done(CUresult result, CUcontext context);
  CUresult stream_done(CUresult result, CUstream stream);
  CUresult event_done(CUresult result, CUevent event);
  CUresult something_done(CUresult result);
  // Asks the driver whether the stream is idle, if any text depends on the answer.
  CUresult stream_maybe_done(CUresult result, CUstream stream);

 private:
  template <class Prove>
  CUresult conclude(CUresult result, Prove prove);

  call_kind kind_;
  std::optional<ticket> before_;  // none if no context has a ring
};

// What must precede a graph's host node, whenever it runs.
callback_step step_before_host_node();

// What must precede a callback that is now being queued on `stream`.
callback_step step_before_callback(CUstream stream);

}  // namespace devprint::cuda
