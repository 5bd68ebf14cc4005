// Calls that wait for a kernel in unusual ways, or only seem to.
#include "say.cuh"

using scenario::mark;

namespace {

class green_context {
 public:
  green_context() {
    CUdevResource all{};
    CUdevResource part{};
    CUdevResourceDesc description = nullptr;
    unsigned parts = 1;
    MUST(DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    MUST(DRIVER(cuDevSmResourceSplitByCount)(&part, &parts, &all, nullptr, 0, 16));
    MUST(DRIVER(cuDevResourceGenerateDesc)(&description, &part, 1));
    MUST(DRIVER(cuGreenCtxCreate)(&green_, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    MUST(DRIVER(cuGreenCtxStreamCreate)(&stream_, green_, CU_STREAM_NON_BLOCKING, 0));
  }
  green_context(const green_context&) = delete;
  green_context& operator=(const green_context&) = delete;
  ~green_context() {
    MUST(DRIVER(cuStreamDestroy)(stream_));
    MUST(DRIVER(cuGreenCtxDestroy)(green_));
  }

  void say_in_stream(int value) const {
    say<<<1, 1, 0, stream_>>>(value, 5);
    finish(stream_, "green stream");
  }

  void say_while_current(int value) const {
    CUcontext context = nullptr;
    MUST(DRIVER(cuCtxFromGreenCtx)(&context, green_));
    MUST(DRIVER(cuCtxPushCurrent)(context));
    say<<<1, 1>>>(value, 5);
    sync_and_mark();
    MUST(DRIVER(cuCtxPopCurrent)(&context));
  }

 private:
  CUgreenCtx green_ = nullptr;
  CUstream stream_ = nullptr;
};

void say_in_primary(int value) {
  say<<<1, 1>>>(value, 5);
  sync_and_mark();
}

// A graph of one kernel, to which a host node can be added.
struct kernel_graph {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = capture(stream, [this] { say<<<1, 1, 0, stream>>>(0, 5); });

  [[nodiscard]] cudaGraphNode_t kernel_node() const {
    cudaGraphNode_t node = nullptr;
    size_t count = 1;
    MUST(cudaGraphGetRootNodes(graph, &node, &count));
    return node;
  }

  // Shows whether the node gives back what the program set, and runs the graph.
  void check(cudaGraphNode_t node, const cudaHostNodeParams& call) const {
    cudaHostNodeParams found{};
    MUST(cudaGraphHostNodeGetParams(node, &found));
    mark(found.fn == call.fn ? "own function" : "another function");
    mark(found.userData == call.userData ? "own data" : "other data");
    replay(instantiate(graph), stream);
  }
};

cudaHostNodeParams marking(const char* label) {
  return {mark_from_stream, const_cast<char*>(label)};
}

cudaGraphNodeParams as_any_node(const cudaHostNodeParams& call) {
  cudaGraphNodeParams node{};
  node.type = cudaGraphNodeTypeHost;
  node.host.fn = call.fn;
  node.host.userData = call.userData;
  return node;
}

__global__ void say_and_store(int value, int* stored) {
  pause_ms(20);
  printf("device %d\n", value);
  *stored = value;
}

// `copy` takes an int to pageable memory. The mark shows whether it waited for the kernel.
void copy_after_kernel(void (*copy)(void* to, void* from, cudaStream_t stream)) {
  int* const stored = device_array<int>(1);
  MUST(cudaDeviceSynchronize());
  cudaStream_t stream = new_stream();
  for (int value = 1; value <= 3; ++value) {
    int pageable = 0;
    say_and_store<<<1, 1, 0, stream>>>(value, stored);
    copy(&pageable, stored, stream);
    mark(pageable == value ? "copied" : "pending");
    MUST(cudaStreamSynchronize(stream));
  }
}

constexpr cudaMemLocation on_host{cudaMemLocationTypeHost, 0};
constexpr cudaMemLocation on_device{cudaMemLocationTypeDevice, 0};

}  // namespace

// Freeing a pool's memory does not wait.
SCENARIO(pool_free) {
  void* memory = nullptr;
  MUST(cudaMallocAsync(&memory, 256, nullptr));
  say_in_primary(0);
  say<<<1, 1>>>(1, 100);
  MUST(cudaFree(memory));
  sync_and_mark();
  _exit(0);  // nothing may depend on the exit handler
}

// For CUDA_LAUNCH_BLOCKING=1, as is the next.
SCENARIO(blocking_kernels) {
  for (int i = 0; i < 8; ++i) {
    say<<<1, 1>>>(i, 0);
    mark("launched");
  }
  sync_and_mark();
}

SCENARIO(blocking_graphs) {
  const kernel_graph one;
  cudaGraphExec_t runnable = instantiate(one.graph);
  for (int i = 0; i < 8; ++i) {
    MUST(cudaGraphLaunch(runnable, one.stream));
    mark("launched");
  }
  sync_and_mark();
}

SCENARIO(green_stream) {
  say_in_primary(0);
  {
    const green_context green;
    green.say_in_stream(1);
    say_in_primary(2);
    green.say_in_stream(3);
  }
  say_in_primary(4);
}

// A green context prints first, and is gone before the primary context prints.
SCENARIO(green_current) {
  MUST(cudaSetDevice(0));
  for (int value = 0; value < 6; value += 3) {
    {
      const green_context green;
      green.say_while_current(value);
      green.say_in_stream(value + 1);
    }
    say_in_primary(value + 2);
  }
}

SCENARIO(host_node) {
  const kernel_graph one;
  cudaGraphNode_t kernel = one.kernel_node();
  cudaGraphNode_t node = nullptr;
  cudaHostNodeParams call = marking("added");
  MUST(cudaGraphAddHostNode(&node, one.graph, &kernel, 1, &call));
  one.check(node, call);

  call = marking("set in the graph");
  MUST(cudaGraphHostNodeSetParams(node, &call));
  one.check(node, call);

  cudaGraphExec_t runnable = instantiate(one.graph);
  call = marking("set in the instance");
  MUST(cudaGraphExecHostNodeSetParams(runnable, node, &call));
  replay(runnable, one.stream);
}

// The same through the calls that take any kind of node.
SCENARIO(generic_host_node) {
  const kernel_graph one;
  cudaGraphNode_t kernel = one.kernel_node();
  cudaGraphNode_t node = nullptr;
  const cudaHostNodeParams first = marking("added");
  cudaGraphNodeParams added = as_any_node(first);
  MUST(cudaGraphAddNode(&node, one.graph, &kernel, nullptr, 1, &added));
  mark(added.host.fn == first.fn ? "argument kept" : "argument changed");
  one.check(node, first);

  const cudaHostNodeParams second = marking("set in the graph");
  cudaGraphNodeParams in_graph = as_any_node(second);
  MUST(cudaGraphNodeSetParams(node, &in_graph));
  one.check(node, second);

  cudaGraphExec_t runnable = instantiate(one.graph);
  cudaGraphNodeParams in_instance = as_any_node(marking("set in the instance"));
  MUST(cudaGraphExecNodeSetParams(runnable, node, &in_instance));
  replay(runnable, one.stream);
}

SCENARIO(batched_copy) {
  copy_after_kernel([](void* to, void* from, cudaStream_t stream) {
    const size_t size = sizeof(int);
    size_t first = 0;
    cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream, on_device, on_host, 0};
    MUST(cudaMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, stream));
  });
}

SCENARIO(batched_copy_3d) {
  copy_after_kernel([](void* to, void* from, cudaStream_t stream) {
    const cudaMemcpy3DOperand source{cudaMemcpyOperandTypePointer, {{from, 0, 0, on_device}}};
    const cudaMemcpy3DOperand target{cudaMemcpyOperandTypePointer, {{to, 0, 0, on_host}}};
    cudaMemcpy3DBatchOp copy{
        source, target, {sizeof(int), 1, 1}, cudaMemcpySrcAccessOrderStream, 0};
    MUST(cudaMemcpy3DBatchAsync(1, &copy, 0, stream));
  });
}

int main(int count, char** words) { return scenario::run(count, words); }
