// The CUDA driver's own functions, found at run time. Calls through these bypass the hooks.
#pragma once

#include <cuda.h>

namespace devprint::cuda {

// Null if this driver is too old to have it.
void* find_in_driver(const char* symbol);

// The extra step lets cuda.h's macros give a function its version suffix first.
#define DEVPRINT_QUOTE(symbol) #symbol
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator
#define DEVPRINT_DRIVER(member, function) \
  decltype(&(function)) member =          \
      reinterpret_cast<decltype(&(function))>(find_in_driver(DEVPRINT_QUOTE(function)))
// NOLINTEND(bugprone-macro-parentheses)

struct driver_api {
  DEVPRINT_DRIVER(error_name, cuGetErrorName);
  DEVPRINT_DRIVER(device_count, cuDeviceGetCount);
  DEVPRINT_DRIVER(device_attribute, cuDeviceGetAttribute);
  DEVPRINT_DRIVER(primary_state, cuDevicePrimaryCtxGetState);
  DEVPRINT_DRIVER(primary_retain, cuDevicePrimaryCtxRetain);
  DEVPRINT_DRIVER(primary_release, cuDevicePrimaryCtxRelease);
  DEVPRINT_DRIVER(current_context, cuCtxGetCurrent);
  DEVPRINT_DRIVER(push_context, cuCtxPushCurrent);
  DEVPRINT_DRIVER(pop_context, cuCtxPopCurrent);
  DEVPRINT_DRIVER(context_device, cuCtxGetDevice);
  DEVPRINT_DRIVER(get_limit, cuCtxGetLimit);
  DEVPRINT_DRIVER(set_limit, cuCtxSetLimit);
  DEVPRINT_DRIVER(module_global, cuModuleGetGlobal);
  DEVPRINT_DRIVER(allocate, cuMemAlloc);
  DEVPRINT_DRIVER(free, cuMemFree);
  DEVPRINT_DRIVER(pin, cuMemHostRegister);
  DEVPRINT_DRIVER(unpin, cuMemHostUnregister);
  DEVPRINT_DRIVER(device_address, cuMemHostGetDevicePointer);
  DEVPRINT_DRIVER(copy_to_device, cuMemcpyHtoDAsync);
  DEVPRINT_DRIVER(create_stream, cuStreamCreate);
  DEVPRINT_DRIVER(destroy_stream, cuStreamDestroy);
  DEVPRINT_DRIVER(stream_context, cuStreamGetCtx);
  DEVPRINT_DRIVER(stream_flags, cuStreamGetFlags);
  DEVPRINT_DRIVER(stream_capture, cuStreamIsCapturing);
  DEVPRINT_DRIVER(query_stream, cuStreamQuery);
  DEVPRINT_DRIVER(wait_for_stream, cuStreamSynchronize);
  DEVPRINT_DRIVER(exchange_capture_mode, cuThreadExchangeStreamCaptureMode);
  DEVPRINT_DRIVER(create_event, cuEventCreate);
  DEVPRINT_DRIVER(destroy_event, cuEventDestroy);
  DEVPRINT_DRIVER(record_event, cuEventRecord);
  DEVPRINT_DRIVER(query_event, cuEventQuery);
  DEVPRINT_DRIVER(load_module, cuModuleLoadDataEx);
  DEVPRINT_DRIVER(pointer_attributes, cuPointerGetAttributes);
  DEVPRINT_DRIVER(create_link, cuLinkCreate);
  DEVPRINT_DRIVER(add_to_link, cuLinkAddData);
  DEVPRINT_DRIVER(complete_link, cuLinkComplete);
  DEVPRINT_DRIVER(destroy_link, cuLinkDestroy);
  DEVPRINT_DRIVER(graph_nodes, cuGraphGetNodes);
  DEVPRINT_DRIVER(node_type, cuGraphNodeGetType);
  // Since CUDA 12.0.
  DEVPRINT_DRIVER(load_library, cuLibraryLoadData);
  DEVPRINT_DRIVER(unload_library, cuLibraryUnload);
  DEVPRINT_DRIVER(library_global, cuLibraryGetGlobal);
  // Since CUDA 12.3, 12.4 and 12.5.
  DEVPRINT_DRIVER(graph_edges, cuGraphGetEdges);
  DEVPRINT_DRIVER(kernel_count, cuLibraryGetKernelCount);
  DEVPRINT_DRIVER(stream_contexts, cuStreamGetCtx_v2);
  DEVPRINT_DRIVER(record_context_event, cuCtxRecordEvent);
};

#undef DEVPRINT_DRIVER
#undef DEVPRINT_QUOTE

const driver_api& driver();

const char* name_of(CUresult result);

// Throws std::runtime_error("cannot ACTION: NAME") unless `result` is success.
void check(CUresult result, const char* action);

// After these a context runs nothing more.
bool is_fault(CUresult result);

// Null if there is none.
CUcontext current_context();

// A green context shares the modules and the memory of its device's primary one, and so its ring.
struct stream_place {
  CUcontext context = nullptr;  // never a green one; null if the driver does not say
  const void* green = nullptr;
};
stream_place place_of(CUstream stream);

// The current context, or the primary one behind it.
inline CUcontext current_owner() { return place_of(CU_STREAM_LEGACY).context; }

// Whether the memory is a pool's, which cuMemFree gives back without waiting.
bool is_pool_memory(CUdeviceptr memory);

// For the driver's variables that take 0 or 1.
bool is_switched_on(const char* variable);

bool is_under_sanitizer();

// 90 for sm_90.
unsigned architecture_of(CUdevice device);

// Makes a context current, and lets this thread make set-up calls while a graph is being captured.
class setup_scope {
 public:
  explicit setup_scope(CUcontext context);
  setup_scope(const setup_scope&) = delete;
  setup_scope& operator=(const setup_scope&) = delete;
  ~setup_scope();

 private:
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace devprint::cuda
