// What each hook in hooks.def does around the driver's function. These only sort out arguments.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "core/host_order.hpp"
#include "cuda/loading.hpp"
#include "cuda/session.hpp"
#include "cuda/streams.hpp"
#include "hooks/hook.hpp"
#include "support/notice.hpp"

namespace devprint::cuda {

// The stream that a call acts on: its stream argument, or else the default stream.
template <class Real, class... Args>
CUstream stream_of(const Real& real, Args... args) {
  if (auto given = argument_of_type<CUstream>(args...)) return given;
  return real.per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// Replaces a function that the driver has handed out, if it is one of ours.
void wrap_driver_function(const char* name, void*& function);

template <class Real, class... Rest>
CUresult get_proc_address(Real real, const char* name, void** function, Rest... rest) {
  const CUresult result = real(name, function, rest...);
  if (result == CUDA_SUCCESS && *function != nullptr)
    guarded([&] { wrap_driver_function(name, *function); });
  return result;
}

template <class Real, class... Options>
CUresult load_module(Real real, CUmodule* module, const void* image, Options... options) {
  auto* const names = argument_of_type<CUjit_option*>(options...);
  return load(
      {.module = module,
       .image = image,
       .jit_options = {names, names != nullptr ? argument_of_type<unsigned>(options...) : 0},
       .jit_values = argument_of_type<void**>(options...),
       .load_original = [&] { return real(module, image, options...); },
       .load_instead = [&](const void* other) { return real(module, other, options...); }});
}

template <class Real>
CUresult load_module_file(Real real, CUmodule* module, const char* path) {
  return load({.module = module,
               .path = path,
               .jit_options = {},
               .load_original = [&] { return real(module, path); },
               .load_instead =
                   [&](const void* other) {
                     return driver().load_module(module, other, 0, nullptr, nullptr);
                   }});
}

template <class Real, class Source, class... Rest>
CUresult load_library(Real real, CUlibrary* library, Source source, CUjit_option* names,
                      void** values, unsigned count, Rest... rest) {
  return load(
      {.library = library,
       .image = argument_of_type<const void*>(source),
       .path = argument_of_type<const char*>(source),
       .jit_options = {names, names != nullptr ? count : 0},
       .jit_values = values,
       .load_original = [&] { return real(library, source, names, values, count, rest...); },
       .load_instead =
           [&](const void* other) {
             return driver().load_library(library, other, names, values, count, rest...);
           }});
}

template <class Real, class Handle>
CUresult unload(Real real, Handle handle) {
  module_registry::pointer image_owner;
  guarded([&] { image_owner = current_session().modules().remove(handle); });
  const CUresult result = real(handle);
  guarded([] { current_session().output().deliver_arrived(); });
  return result;
}

template <class Child>
void note_derived(Child child, const void* parent) {
  guarded([&] {
    module_registry& modules = current_session().modules();
    if (modules.is_in_use()) modules.derive(child, parent);
  });
}

template <class Real, class Child, class Parent, class... Name>
CUresult derive_handle(Real real, Child* child, Parent parent, Name... name) {
  const CUresult result = real(child, parent, name...);
  if (result == CUDA_SUCCESS) note_derived(*child, parent);
  return result;
}

template <class Real, class Child, class Parent>
CUresult derive_handles(Real real, Child* children, unsigned count, Parent parent) {
  const CUresult result = real(children, count, parent);
  for (unsigned at = 0; result == CUDA_SUCCESS && at < count; ++at)
    note_derived(children[at], parent);
  return result;
}

template <class Real, class... Rest>
CUresult launch_kernel(Real real, CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                       unsigned bx, unsigned by, unsigned bz, Rest... rest) {
  launch_watch launch(function, stream_of(real, rest...),
                      {wire::launch_shape(gx * gy * gz, bx * by * bz)});
  return launch.end(real(function, gx, gy, gz, bx, by, bz, rest...));
}

// Such a kernel can start before the one ahead of it in its stream has ended.
inline bool may_start_early(const CUlaunchConfig& config) {
  return std::ranges::any_of(std::span(config.attrs, config.attrs != nullptr ? config.numAttrs : 0),
                             [](const CUlaunchAttribute& each) {
                               return each.id ==
                                          CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                                      each.value.programmaticStreamSerializationAllowed != 0;
                             });
}
inline bool may_start_early(const CUDA_LAUNCH_PARAMS& /*config*/) { return false; }

// For CUlaunchConfig and CUDA_LAUNCH_PARAMS.
template <class Real, class Config>
launch_watch watch_launch(const Real& real, CUfunction function, const Config& config) {
  return {function,
          stream_of(real, config.hStream),
          {wire::launch_shape(config.gridDimX * config.gridDimY * config.gridDimZ,
                              config.blockDimX * config.blockDimY * config.blockDimZ),
           !may_start_early(config)}};
}

template <class Real>
CUresult launch_configured(Real real, const CUlaunchConfig* config, CUfunction function,
                           void** arguments, void** extra) {
  if (config == nullptr) return real(config, function, arguments, extra);
  launch_watch launch = watch_launch(real, function, *config);
  return launch.end(real(config, function, arguments, extra));
}

template <class Real>
CUresult launch_on_devices(Real real, CUDA_LAUNCH_PARAMS* configs, unsigned count, unsigned flags) {
  std::vector<launch_watch> launches;
  guarded([&] {
    for (const auto& config : std::span(configs, configs != nullptr ? count : 0)) {
      launches.push_back(watch_launch(real, config.function, config));
    }
  });
  const CUresult result = real(configs, count, flags);
  for (launch_watch& launch : launches) launch.end(result);
  return result;
}

template <class Real, class... Rest>
CUresult launch_old_style(Real real, CUfunction function, Rest... rest) {
  launch_watch launch(function, stream_of(real, rest...), {});
  return launch.end(real(function, rest...));
}

template <class Real>
CUresult launch_graph(Real real, CUgraphExec graph, CUstream stream) {
  launch_watch launch(graph, stream_of(real, stream));
  return launch.end(real(graph, stream));
}

template <class Real, class... Flags>
CUresult record_event(Real real, CUevent event, CUstream stream, Flags... flags) {
  note_event_record(event, stream_of(real, stream));
  return real(event, stream, flags...);
}

template <class Real>
CUresult wait_for_event(Real real, CUstream stream, CUevent event, unsigned flags) {
  note_event_wait(stream_of(real, stream), event);
  return real(stream, event, flags);
}

template <class Real>
CUresult destroy_stream(Real real, CUstream stream) {
  note_stream_destruction(stream);
  return real(stream);
}

template <class Real, class Callback, class... Flags>
CUresult add_callback(Real real, CUstream stream, Callback callback, void* data, Flags... flags) {
  return enqueue_callback(
      callback, data, [&] { return step_before_callback(stream_of(real, stream)); },
      [&](Callback chosen, void* its_data) { return real(stream, chosen, its_data, flags...); });
}

template <class Real, class... Context>
CUresult finish_context(Real real, Context... context) {
  wait_watch wait(real.kind);
  return wait.context_done(real(context...), argument_of_type<CUcontext>(context...));
}

// Freeing waits for the whole context, unless the memory is a pool's.
template <class Real, class Pointer>
CUresult free_memory(Real real, Pointer pointer) {
  if (pointer == Pointer{}) return real(pointer);
  wait_watch wait(real.kind);
  if constexpr (std::is_same_v<Pointer, CUdeviceptr>) {
    if (wait.follows_launches() && is_pool_memory(pointer))
      return wait.something_done(real(pointer));
  }
  return wait.context_done(real(pointer), nullptr);
}

template <class Real, class... Args>
CUresult finish_stream(Real real, Args... args) {
  wait_watch wait(real.kind);
  return wait.stream_done(real(args...), stream_of(real, args...));
}

template <class Real, class... Args>
CUresult finish_event(Real real, Args... args) {
  wait_watch wait(real.kind);
  return wait.event_done(real(args...), argument_of_type<CUevent>(args...));
}

template <class Real, class... Args>
CUresult may_wait(Real real, Args... args) {
  wait_watch wait(real.kind);
  return wait.stream_maybe_done(real(args...), stream_of(real, args...));
}

// `real(argument)` destroys `context`.
template <class Real, class Argument>
CUresult end_context(Real real, Argument argument, CUcontext context) {
  guarded([&] { current_session().finish_context(context); });
  const CUresult result = real(argument);
  if (result == CUDA_SUCCESS && context != nullptr)
    guarded([&] { current_session().forget_context(context); });
  after_wait(real.kind);
  return result;
}

template <class Real>
CUresult destroy_context(Real real, CUcontext context) {
  return end_context(real, context, context);
}

template <class Real>
CUresult reset_device(Real real, CUdevice device) {
  CUcontext context = nullptr;
  guarded([&] { context = current_session().primary_context(device); });
  return end_context(real, device, context);
}

// Only the last release destroys a context, and there is no asking beforehand which that is. A
// green context holds its primary one too.
template <class Real, class Holder>
CUresult release_primary(Real real, Holder holder) {
  const CUresult result = real(holder);
  forget_stream_ids();
  guarded([] { current_session().forget_released_contexts(); });
  after_wait(real.kind);
  return result;
}

// Likewise. The context is current, unless this has destroyed it.
template <class Real>
CUresult detach_context(Real real, CUcontext context) {
  const CUresult result = real(context);
  if (result == CUDA_SUCCESS && current_context() != context)
    guarded([&] { current_session().forget_context(context); });
  after_wait(real.kind);
  return result;
}

template <class Real>
CUresult set_limit(Real real, CUlimit which, size_t value) {
  if (which == CU_LIMIT_STACK_SIZE)
    guarded([&] { value = std::max(value, current_session().least_stack()); });
  return wait_watch(real.kind).something_done(real(which, value));
}

}  // namespace devprint::cuda
