// The launches that can print, and which of them the program's waits have proved finished. That
// decides only which open lines are closed, so a wrong entry can delay a fragment but hide no line.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "core/context_launches.hpp"
#include "core/stream_order.hpp"

namespace devprint {

// Thread-safe. It calls no GPU API.
//
// Most launches print nothing, and nobody asks about them. So the members that report a program's
// calls only add a step to a log, and wait for no lock. The steps are applied when there is a
// question, by the clock, or when the log is filling up.
class launch_table {
 public:
  // Before the runtime sees a launch, and after.
  ticket begin_launch(const stream_id& stream, const launch_traits& traits) {
    return add({.what = action::begin_launch, .stream = stream, .traits = traits});
  }
  void end_launch(ticket launch, const stream_id& stream, bool was_submitted) {
    add({.what = was_submitted ? action::submit : action::cancel,
         .stream = stream,
         .earlier = launch});
  }

  void record_event(const void* event, const stream_id& stream) {
    add({.what = action::record_event, .stream = stream, .handle = event});
  }
  void wait_for_event(const stream_id& stream, const void* event) {
    add({.what = action::wait_for_event, .stream = stream, .handle = event});
  }
  void forget_stream(const void* handle) { add({.what = action::forget_stream, .handle = handle}); }
  void forget_context(const void* context) {
    add({.what = action::forget_context, .handle = context});
  }

  // Take this before a wait: it proves nothing of launches that other threads make meanwhile.
  [[nodiscard]] ticket now() const { return next_; }

  // Call these only once the text of what has finished is in the pipeline. From then on, any thread
  // may close its lines.
  void stream_finished(const stream_id& stream, ticket before) {
    add({.what = action::stream_finished, .stream = stream, .earlier = before});
  }
  void event_finished(const void* event, ticket before) {
    add({.what = action::event_finished, .handle = event, .earlier = before});
  }
  void context_finished(const void* context, ticket before) {
    add({.what = action::context_finished, .handle = context, .earlier = before});
  }

  // As context_launches'. A source calls this whenever its text turns to another grid.
  std::optional<uint64_t> note_grid(const void* context, uint64_t grid,
                                    std::optional<uint32_t> shape);
  bool has_finished(const void* context, uint64_t grid);
  bool is_idle(const void* context);

  // Applies the steps so far, unless another thread is at it. That spares the program's threads.
  void catch_up();

 private:
  static constexpr size_t log_size = 4096;
  static constexpr size_t look_every = 128;

  enum class action : uint8_t {
    begin_launch,
    submit,
    cancel,
    record_event,
    wait_for_event,
    forget_stream,
    forget_context,
    stream_finished,
    event_finished,
    context_finished,
  };
  struct step {
    action what = action::cancel;
    stream_id stream{};
    const void* handle = nullptr;
    ticket earlier = 0;
    launch_traits traits{};
  };
  struct slot {
    std::atomic<ticket> holds = 0;
    step taken;
  };

  ticket add(const step& added);
  void apply_log();
  bool apply_whole_log();
  void apply(const step& next, ticket now);

  alignas(64) std::atomic<ticket> next_ = 1;
  alignas(64) std::atomic<ticket> applied_ = 1;  // the first step that has not been
  alignas(64) std::array<slot, log_size> log_;

  std::mutex mutex_;  // no other lock is taken under it
  stream_order order_;
  std::map<const void*, context_launches> contexts_;
};

}  // namespace devprint
