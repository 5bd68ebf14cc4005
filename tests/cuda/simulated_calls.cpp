// The simulated driver's rarer launches and waits, some newer than any driver that the tests have
// run on. Each is made of the calls in simulated_driver.cpp, which no hook sees.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <deque>

// Stands for its own instantiation as well. Its nodes run in the order they were added.
struct CUgraph_st {
  std::deque<CUgraphNodeParams> nodes;
};

namespace {

CUgraphNodeParams& parameters_of(CUgraphNode node) {
  return *reinterpret_cast<CUgraphNodeParams*>(node);
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  static auto* const graphs = new std::deque<CUgraph_st>;
  *graph = &graphs->emplace_back();
  return CUDA_SUCCESS;
}
CUresult cuGraphAddNode_v3(CUgraphNode* node, CUgraph graph, const CUgraphNode*,
                           const CUgraphEdgeData*, size_t, CUgraphNodeParams* parameters) {
  *node = reinterpret_cast<CUgraphNode>(&graph->nodes.emplace_back(*parameters));
  return CUDA_SUCCESS;
}
CUresult cuGraphNodeSetParams_v2(CUgraphNode node, CUgraphNodeParams* parameters) {
  parameters_of(node) = *parameters;
  return CUDA_SUCCESS;
}
CUresult cuGraphNodeGetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  *parameters = parameters_of(node);
  return CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  for (const CUgraphNodeParams& node : reinterpret_cast<CUgraph>(graph)->nodes) {
    if (node.type == CU_GRAPH_NODE_TYPE_HOST) {
      cuCtxSynchronize();
      node.host.fn(node.host.userData);
    } else {
      cuLaunchKernel(node.kernel.func, 1, 1, 1, node.kernel.blockDimX, 1, 1, 0, stream, nullptr,
                     nullptr);
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc_v2(CUstream, CUhostFn function, void* data, unsigned) {
  cuCtxSynchronize();
  function(data);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyBatchAsync(CUdeviceptr*, CUdeviceptr*, size_t*, size_t, CUmemcpyAttributes*,
                            size_t*, size_t, CUstream) {
  return cuCtxSynchronize();
}

// It does not wait, as for a pool's memory, and does not own up to that when asked.
CUresult cuMemFree(CUdeviceptr) { return CUDA_SUCCESS; }
CUresult cuPointerGetAttributes(unsigned, CUpointer_attribute*, void**, CUdeviceptr) {
  return CUDA_SUCCESS;
}

// The current context has one user.
CUresult detach_context(CUcontext context) __asm__("cuCtxDetach");
CUresult detach_context(CUcontext context) {
  cuCtxDestroy(context);
  return cuCtxSetCurrent(nullptr);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
