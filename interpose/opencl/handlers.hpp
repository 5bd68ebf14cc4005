// What each hook in hooks.def does around the runtime's function. These only sort out arguments.
#pragma once

#include <cstring>

#include "hooks/hook.hpp"
#include "opencl/session.hpp"

namespace devprint::opencl {

inline build_step step_of(cl_uint count, const cl_device_id* devices, const char* options) {
  return {{devices, devices + (devices != nullptr ? count : 0)},
          options != nullptr ? options : "",
          false,
          {}};
}

template <class Real>
cl_program create_with_source(Real real, cl_context context, cl_uint count, const char** strings,
                              const size_t* lengths, cl_int* status) {
  cl_program made = real(context, count, strings, lengths, status);
  current_session().add_program(made, context, [&](program& known) {
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
      const bool sized = lengths != nullptr && lengths[index] != 0;
      source.append(strings[index], sized ? lengths[index] : std::strlen(strings[index]));
    }
    return known.set_source(std::move(source));
  });
  return made;
}

template <class Real>
cl_program create_with_il(Real real, cl_context context, const void* bytes, size_t size,
                          cl_int* status) {
  cl_program made = real(context, bytes, size, status);
  current_session().add_program(made, context, [&](program& known) {
    return known.set_spirv({static_cast<const char*>(bytes), size});
  });
  return made;
}

template <class Real, class... Results>
cl_program create_with_binary(Real real, cl_context context, cl_uint count,
                              const cl_device_id* devices, const size_t* sizes,
                              const unsigned char** starts, Results... results) {
  cl_program made = real(context, count, devices, sizes, starts, results...);
  current_session().add_program(made, context, [&](program& known) {
    std::vector<std::string_view> binaries(count);
    for (cl_uint index = 0; index < count; ++index)
      binaries[index] = {reinterpret_cast<const char*>(starts[index]), sizes[index]};
    return known.set_binaries({devices, count}, binaries);
  });
  return made;
}

template <class Real>
cl_int specialize(Real real, cl_program handle, cl_uint id, size_t size, const void* value) {
  const cl_int status = real(handle, id, size, value);
  guarded([&] {
    if (const auto known = current_session().programs.find(handle); known && status == CL_SUCCESS)
      known->specialize(id, {static_cast<const char*>(value), size});
  });
  return status;
}

// The step is noted first, as the user's callback may create kernels before `run` returns.
template <class MakeStep, class Run>
cl_int run_step(cl_program handle, MakeStep make_step, Run run) {
  const auto known = current_session().programs.find(handle);
  if (known == nullptr) return run();
  bool planned = false;
  guarded([&] {
    known->plan(make_step());
    planned = true;
  });
  const cl_int status = run();
  guarded([&] { known->conclude(planned ? status : CL_OUT_OF_HOST_MEMORY); });
  return status;
}

template <class Real, class Callback>
cl_int build(Real real, cl_program handle, cl_uint count, const cl_device_id* devices,
             const char* options, Callback callback, void* data) {
  if (callback == nullptr && current_session().refuses_to_build(handle))
    return CL_BUILD_PROGRAM_FAILURE;
  const cl_int status = run_step(
      handle, [&] { return step_of(count, devices, options); },
      [&] { return real(handle, count, devices, options, callback, data); });
  // Now, while the files that it includes are as they were. Otherwise, with the first kernel.
  guarded([&] {
    if (const auto known = current_session().programs.find(handle); known && callback == nullptr)
      known->twin();
  });
  return status;
}

template <class Real, class... Callback>
cl_int compile(Real real, cl_program handle, cl_uint count, const cl_device_id* devices,
               const char* options, cl_uint header_count, const cl_program* headers,
               const char** names, Callback... callback) {
  const auto make_step = [&] {
    build_step step = step_of(count, devices, options);
    step.compile_only = true;
    for (cl_uint index = 0; headers != nullptr && names != nullptr && index < header_count;
         ++index) {
      step.headers.push_back(
          {names[index], info_text(api().clGetProgramInfo, headers[index], CL_PROGRAM_SOURCE)});
    }
    return step;
  };
  return run_step(handle, make_step, [&] {
    return real(handle, count, devices, options, header_count, headers, names, callback...);
  });
}

template <class Real, class Callback>
cl_program link(Real real, cl_context context, cl_uint count, const cl_device_id* devices,
                const char* options, cl_uint input_count, const cl_program* inputs,
                Callback callback, void* data, cl_int* status) {
  cl_int result = CL_SUCCESS;
  cl_program made =
      real(context, count, devices, options, input_count, inputs, callback, data, &result);
  if (status != nullptr) *status = result;
  if (result != CL_SUCCESS) return made;
  current_session().add_program(made, context, [&](program& known) {
    std::vector<program::link_input> parts(input_count);
    for (cl_uint index = 0; index < input_count; ++index)
      parts[index] = {inputs[index], current_session().programs.find(inputs[index])};
    return known.set_linked(step_of(count, devices, options), parts, callback != nullptr);
  });
  return made;
}

template <class Real>
cl_int get_program_info(Real real, cl_program handle, cl_program_info name, size_t size,
                        void* value, size_t* size_used) {
  const cl_int status = real(handle, name, size, value, size_used);
  if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || value == nullptr) return status;
  guarded([&] {
    if (const auto known = current_session().programs.find(handle))
      known->save_twin(handle, {static_cast<const char* const*>(value), size / sizeof(char*)});
  });
  return status;
}

template <class Real>
cl_kernel create_kernel(Real real, cl_program owner, const char* name, cl_int* status) {
  cl_kernel made = real(owner, name, status);
  current_session().add_kernel(owner, made);
  return made;
}

template <class Real>
cl_int create_kernels(Real real, cl_program owner, cl_uint room, cl_kernel* kernels,
                      cl_uint* count) {
  cl_uint own_count = 0;
  if (count == nullptr) count = &own_count;
  const cl_int status = real(owner, room, kernels, count);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  for (cl_kernel& each : std::span(kernels, *count)) current_session().add_kernel(owner, each);
  return status;
}

template <class Real>
cl_kernel clone_kernel(Real real, cl_kernel original, cl_int* status) {
  cl_kernel made = real(original, status);
  guarded([&] {
    if (auto known = current_session().kernels.find(original); known && made != nullptr)
      current_session().kernels.add(made, std::move(known));
  });
  return made;
}

// The twin is not for the user to see.
template <class Real, class... Result>
cl_int get_kernel_info(Real real, cl_kernel kernel, cl_kernel_info name, Result... result) {
  const auto known = name == CL_KERNEL_PROGRAM ? current_session().kernels.find(kernel) : nullptr;
  return real(known && known->replaced ? known->replaced.get() : kernel, name, result...);
}

inline auto& map_of(cl_program /*handle*/) { return current_session().programs; }
inline auto& map_of(cl_kernel /*handle*/) { return current_session().kernels; }

template <class Real, class Handle>
cl_int retain(Real real, Handle handle) {
  map_of(handle).retain(handle);
  return real(handle);
}

// It is forgotten first, as another thread may then be given the same handle.
template <class Real, class Handle>
cl_int release(Real real, Handle handle) {
  const auto destroyed_after = map_of(handle).release(handle);
  return real(handle);
}

template <class Real, class... Args>
cl_int launch(Real real, cl_command_queue queue, cl_kernel kernel, Args... args) {
  const auto enqueue = [&](cl_event* event) {
    const auto pass = [&](auto argument) {
      if constexpr (std::is_same_v<decltype(argument), cl_event*>) {
        return event;
      } else {
        return argument;
      }
    };
    return real(queue, kernel, pass(args)...);
  };
  return current_session().launch(queue, kernel, argument_of_type<cl_event*>(args...),
                                  std::ref(enqueue));
}

// A transfer's first cl_uint is its cl_bool `blocking`, and clWaitForEvents's is its count.
inline bool blocks() { return true; }

template <class First, class... Rest>
bool blocks(First first, Rest... rest) {
  if constexpr (std::is_same_v<First, cl_bool>) {
    return first != CL_FALSE;
  } else {
    return blocks(rest...);
  }
}

// Also for a transfer that does not block: only the text of finished launches is closed.
template <class Real, class... Args>
auto wait(Real real, Args... args) {
  const auto result = real(args...);
  current_session().after_wait(blocks(args...) ? real.kind : call_kind::async);
  return result;
}

template <class Real, class Callback>
cl_int set_event_callback(Real real, cl_event event, cl_int when, Callback callback, void* data) {
  return enqueue_callback(
      callback, data, [] { return current_session().before_callback(); },
      [&](Callback chosen, void* its_data) { return real(event, when, chosen, its_data); });
}

template <class Real>
cl_int get_event_info(Real real, cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_used) {
  const cl_int status = real(event, name, size, value, size_used);
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value != nullptr &&
      *static_cast<const cl_int*>(value) <= CL_COMPLETE)
    current_session().after_wait(real.kind);
  return status;
}

}  // namespace devprint::opencl
