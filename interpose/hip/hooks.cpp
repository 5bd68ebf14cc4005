// The HIP backend's hooks. The runtime delivers a kernel's text to the tap before it reports the
// kernel finished, so a wait has only open fragments left to write.
#include <bit>

#include "core/host_order.hpp"
#include "core/launch_table.hpp"
#include "hip/api.hpp"
#include "hip/formatter_tap.hpp"
#include "hip/tagged_messages.hpp"
#include "hooks/backend.hpp"
#include "hooks/callback.hpp"
#include "support/real_dlsym.hpp"

namespace devprint::hip {
namespace {

void wrap_runtime_function(std::string_view name, void*& function);

template <class Real, class... Rest>
hipError_t get_proc_address(Real real, const char* name, void** function, Rest... rest) {
  const hipError_t result = real(name, function, rest...);
  if (result == hipSuccess && *function != nullptr) wrap_runtime_function(name, *function);
  return result;
}

launch_table& launches() { return process_local<launch_table>(); }

// The stream that a call acts on.
template <class Real, class... Args>
stream_id stream_of(const Real& real, Args... args) {
  static thread_local const char own_stream = 0;
  const auto given = argument_of_type<hipStream_t>(args...);
  const bool is_own = given == hipStreamPerThread || (given == nullptr && real.per_thread);
  return {&all_devices, is_own ? static_cast<const void*>(&own_stream) : given,
          stream_id::sort::non_blocking};
}

template <class Real, class... Args>
hipError_t follow_launch(bool is_serial, Real real, Args... args) {
  const stream_id stream = stream_of(real, args...);
  ticket own = 0;
  guarded([&] {
    // Nothing tells which launches print, so it is the first text that has fatal signals watched.
    follow_host_text();
    own = launches().begin_launch(stream, {.shape = {}, .is_serial = is_serial});
  });
  const hipError_t result = real(args...);
  // A call that fails may have launched some of its kernels.
  guarded([&] { launches().end_launch(own, stream, true); });
  return result;
}

template <class Real, class... Args>
hipError_t launch_in_turn(Real real, Args... args) {
  // The null stream and the others with fixed handles are different ones on each device.
  const auto handle = std::bit_cast<uintptr_t>(argument_of_type<hipStream_t>(args...));
  return follow_launch(handle > std::bit_cast<uintptr_t>(hipStreamPerThread), real, args...);
}

// For graphs, and calls that can let a kernel overlap another or do not name their stream.
template <class Real, class... Args>
hipError_t launch(Real real, Args... args) {
  return follow_launch(false, real, args...);
}

// Calls prove(ticket) with the time at which the wait began.
template <class Real, class Prove, class... Args>
hipError_t wait_and_prove(Real real, Prove prove, Args... args) {
  const ticket before = launches().now();
  const hipError_t result = real(args...);
  if (result == hipErrorNotReady) return result;
  guarded([&] {
    prove(before);
    deliver();
  });
  after_wait(real.kind);
  return result;
}

template <class Real, class... Args>
hipError_t finish_device(Real real, Args... args) {
  return wait_and_prove(
      real, [](ticket before) { launches().context_finished(&all_devices, before); }, args...);
}

template <class Real, class... Args>
hipError_t finish_stream(Real real, Args... args) {
  return wait_and_prove(
      real, [&](ticket before) { launches().stream_finished(stream_of(real, args...), before); },
      args...);
}

template <class Real, class... Args>
hipError_t may_wait(Real real, Args... args) {
  return wait_and_prove(real, [](auto /*before*/) {}, args...);
}

template <class Real>
hipError_t record_event(Real real, hipEvent_t event, hipStream_t stream) {
  guarded([&] { launches().record_event(event, stream_of(real, stream)); });
  return real(event, stream);
}

template <class Real, class... Args>
hipError_t finish_event(Real real, Args... args) {
  const auto event = argument_of_type<hipEvent_t>(args...);
  return wait_and_prove(
      real, [&](auto before) { launches().event_finished(event, before); }, args...);
}

// Asks the library that `beside` is in.
bool may_be_capturing(hipStream_t stream, const void* beside) {
  Dl_info library{};
  void* const handle =
      dladdr(beside, &library) != 0 ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return true;
  const auto ask = reinterpret_cast<decltype(&hipStreamIsCapturing)>(
      real_dlsym()(handle, "hipStreamIsCapturing"));
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  const bool answered = ask != nullptr && ask(stream, &status) == hipSuccess;
  dlclose(handle);
  return !answered || status != hipStreamCaptureStatusNone;
}

template <class Real, class Callback, class... Flags>
hipError_t add_callback(Real real, hipStream_t stream, Callback callback, void* data,
                        Flags... flags) {
  const auto make_step = [&] {
    hipStream_t meant = stream == nullptr && real.per_thread ? hipStreamPerThread : stream;
    // The null stream cannot be captured.
    return callback_step{
        [queue = stream_of(real, stream), before = launches().now()](bool) {
          launches().stream_finished(queue, before);
          deliver();
        },
        meant != nullptr && may_be_capturing(meant, reinterpret_cast<void*>(real.function))};
  };
  return enqueue_callback(callback, data, make_step, [&](Callback chosen, void* its_data) {
    return real(stream, chosen, its_data, flags...);
  });
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define DEVPRINT_HOOK DEVPRINT_HOOK_ROW
constexpr hook table[] = {
#include "hip/hooks.def"
};
#undef DEVPRINT_HOOK
#pragma GCC diagnostic pop

// The runtime may have used dlsym, which has then wrapped it already; wrap() sees that.
void wrap_runtime_function(std::string_view name, void*& function) {
  for (const hook& each : table) {
    if (each.symbol == name) function = each.wrap(function);
  }
}

}  // namespace

extern const backend definition = {
    .hooks = table,
    .attach = [](void* /*function*/) { tap_formatter(); },
    .library = "libamdhip64",
};

}  // namespace devprint::hip
