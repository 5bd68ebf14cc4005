// Streams, graphs, modules and the driver's functions, for the differential programs.
#pragma once

#include <cuda.h>

#include "../../gpu/programs/runtime.cuh"

// Finds a function of the driver through the runtime, so that no program links libcuda.
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(driver_function(#name))

inline void* driver_function(const char* name) {
  void* function = nullptr;
  MUST(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
  scenario::require_zero(function == nullptr ? 1 : 0, name);
  return function;
}

// The kernel `name` of a module file, loaded into the current context.
inline CUfunction function_in(const std::string& path, const std::string& name) {
  static std::map<std::string, CUmodule> modules;
  CUmodule& module = modules[path];
  if (module == nullptr) MUST(DRIVER(cuModuleLoad)(&module, path.c_str()));
  CUfunction function = nullptr;
  MUST(DRIVER(cuModuleGetFunction)(&function, module, name.c_str()));
  return function;
}

inline void launch_one_thread(CUfunction function, void** arguments, CUstream stream = nullptr,
                              decltype(&cuLaunchKernel) launch = DRIVER(cuLaunchKernel)) {
  MUST(launch(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline void finish(cudaStream_t stream, const char* label) {
  MUST(cudaGetLastError());
  MUST(cudaStreamSynchronize(stream));
  scenario::mark(label);
}

inline cudaGraph_t capture(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  MUST(cudaStreamEndCapture(stream, &graph));
  return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t runnable = nullptr;
  MUST(cudaGraphInstantiate(&runnable, graph));
  return runnable;
}

inline void replay(cudaGraphExec_t runnable, cudaStream_t stream) {
  for (int i = 0; i < 3; ++i) MUST(cudaGraphLaunch(runnable, stream));
  finish(stream, "replayed");
}

// A host function that marks the text it is given.
inline void mark_from_stream(void* label) { scenario::mark(static_cast<const char*>(label)); }

// Zeros that the host and running kernels both see.
inline volatile int* mapped_flags(size_t count) {
  int* flags = nullptr;
  MUST(cudaHostAlloc(&flags, count * sizeof(int), cudaHostAllocMapped));
  for (size_t i = 0; i < count; ++i) flags[i] = 0;
  return flags;
}
