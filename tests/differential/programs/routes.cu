// Unusual ways to reach a kernel. In each, that way is the first by which its module is used.
#include <dlfcn.h>

#include <cstring>

#include "say.cuh"

namespace {

void** say_arguments() {
  static int value = 7;
  static unsigned delay_ms = 5;
  static void* arguments[] = {&value, &delay_ms};
  return arguments;
}

CUfunction say_function() {
  CUfunction function = nullptr;
  MUST(cudaSetDevice(0));
  MUST(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(say)));
  return function;
}

// A kernel belongs to no context.
CUkernel say_kernel() {
  CUkernel kernel = nullptr;
  MUST(cudaSetDevice(0));
  MUST(cudaGetKernel(&kernel, reinterpret_cast<void*>(say)));
  return kernel;
}

CUgraphNodeParams kernel_node(CUfunction function, void** arguments) {
  CUgraphNodeParams node{};
  node.type = CU_GRAPH_NODE_TYPE_KERNEL;
  node.kernel.func = function;
  node.kernel.gridDimX = node.kernel.gridDimY = node.kernel.gridDimZ = 1;
  node.kernel.blockDimX = node.kernel.blockDimY = node.kernel.blockDimZ = 1;
  node.kernel.kernelParams = arguments;
  return node;
}

std::pair<CUgraph, CUgraphNode> graph_of(CUgraphNodeParams parameters) {
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(DRIVER(cuGraphAddNode)(&node, graph, nullptr, nullptr, 0, &parameters));
  return {graph, node};
}

// Goes around any preloaded dlsym.
decltype(&cuLaunchKernel) unhooked_launch() {
  const auto own_dlsym = reinterpret_cast<decltype(&dlsym)>(
      dlvsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym", "GLIBC_2.2.5"));
  void* const launch = own_dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
  Dl_info holder{};
  MUST(dladdr(launch, &holder) == 0 || std::strstr(holder.dli_fname, "libcuda.so") == nullptr);
  return reinterpret_cast<decltype(&cuLaunchKernel)>(launch);
}

}  // namespace

SCENARIO(function_module) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  MUST(DRIVER(cuFuncGetModule)(&module, say_function()));
  MUST(DRIVER(cuModuleGetFunction)(&function, module, "say"));
  launch_one_thread(function, say_arguments());
  sync_and_mark();
}

SCENARIO(kernel_library) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  MUST(DRIVER(cuKernelGetLibrary)(&library, say_kernel()));
  MUST(DRIVER(cuLibraryGetKernel)(&kernel, library, "say"));
  launch_one_thread(reinterpret_cast<CUfunction>(kernel), say_arguments());
  sync_and_mark();
}

SCENARIO(memory_full) {
  cudaFuncAttributes loaded{};
  MUST(cudaFuncGetAttributes(&loaded, say));
  void* memory = nullptr;
  for (size_t size = 1 << 30; size >= 256;) {
    if (cudaMalloc(&memory, size) != cudaSuccess) size /= 2;
  }
  MUST(cudaGetLastError() != cudaErrorMemoryAllocation);
  say<<<1, 1>>>(0, 5);
  sync_and_mark();
}

// The kernel runs in the stream's context, which is not current during the capture.
SCENARIO(captured_in_other_context) {
  auto* const kernel = reinterpret_cast<CUfunction>(say_kernel());
  CUcontext other = nullptr;
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  MUST(DRIVER(cuCtxCreate)(&other, nullptr, 0, 0));
  MUST(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
  MUST(DRIVER(cuCtxPopCurrent)(&other));
  MUST(DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  launch_one_thread(kernel, say_arguments(), stream);
  MUST(DRIVER(cuStreamEndCapture)(stream, &graph));
  MUST(DRIVER(cuCtxPushCurrent)(other));
  replay(instantiate(graph), stream);
}

SCENARIO(added_node) {
  replay(instantiate(graph_of(kernel_node(say_function(), say_arguments())).first), new_stream());
}

// SILENT_MODULE, whose kernel `pieces` the node has at first.
SCENARIO(changed_node) {
  CUgraphNodeParams printing = kernel_node(say_function(), say_arguments());
  const auto [graph, node] =
      graph_of(kernel_node(function_in(scenario::arguments().at(0), "pieces"), nullptr));
  MUST(DRIVER(cuGraphNodeSetParams)(node, &printing));
  replay(instantiate(graph), new_stream());
}

SCENARIO(host_function) {
  cudaStream_t stream = new_stream();
  for (int i = 0; i < 3; ++i) {
    say<<<1, 1, 0, stream>>>(i, 5);
    MUST(DRIVER(cuLaunchHostFunc)(stream, mark_from_stream, const_cast<char*>("host function")));
    finish(stream, "synced");
  }
}

// FILE: PTX or an unlinked cubin, with the kernel `pieces`.
SCENARIO(linked) {
  const std::string& path = scenario::arguments().at(0);
  const bool is_ptx = path.substr(path.rfind('.')) == ".ptx";
  CUlinkState link = nullptr;
  void* image = nullptr;
  size_t size = 0;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  MUST(cudaSetDevice(0));
  MUST(DRIVER(cuLinkCreate)(0, nullptr, nullptr, &link));
  MUST(DRIVER(cuLinkAddFile)(link, is_ptx ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_CUBIN, path.c_str(), 0,
                             nullptr, nullptr));
  MUST(DRIVER(cuLinkComplete)(link, &image, &size));
  MUST(DRIVER(cuModuleLoadData)(&module, image));
  MUST(DRIVER(cuLinkDestroy)(link));
  MUST(DRIVER(cuModuleGetFunction)(&function, module, "pieces"));
  launch_one_thread(function, nullptr);
  sync_and_mark();
}

SCENARIO(unhooked_launch) {
  CUfunction function = say_function();
  launch_one_thread(function, say_arguments(), nullptr, unhooked_launch());
  sync_and_mark();
}

int main(int count, char** words) { return scenario::run(count, words); }
