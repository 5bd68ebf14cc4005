// The HIP backend's hooks. The runtime delivers a kernel's text to the tap before it reports the
// kernel finished, so a wait has only open fragments left to write.
#include "hip/api.hpp"
#include "hip/formatter_tap.hpp"
#include "hooks/backend.hpp"
#include "hooks/callback.hpp"
#include "hooks/real_dlsym.hpp"
#include "output/host_order.hpp"

namespace devprint::hip {
namespace {

void wrap_runtime_function(std::string_view name, void*& function);

template <class Real, class... Rest>
hipError_t get_proc_address(Real real, const char* name, void** function, Rest... rest) {
  const hipError_t result = real(name, function, rest...);
  if (result == hipSuccess && *function != nullptr) wrap_runtime_function(name, *function);
  return result;
}

template <class Real, class... Args>
hipError_t launch(Real real, Args... args) {
  guarded(before_launch);
  return real(args...);
}

template <class Real, class... Args>
hipError_t wait(Real real, Args... args) {
  const hipError_t result = real(args...);
  if (result == hipErrorNotReady) return result;
  guarded(write_fragments);
  after_wait(real.symbol);
  return result;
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
        [](bool) { write_fragments(); },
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
    .flush = [](bool /*wait*/) { write_fragments(); },
};

}  // namespace devprint::hip
