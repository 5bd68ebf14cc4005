// What the hooks in hooks.def do for graphs and their nodes.
#pragma once

#include <tuple>
#include <type_traits>

#include "cuda/graphs.hpp"
#include "cuda/session.hpp"
#include "cuda/streams.hpp"

namespace devprint::cuda {

template <class Params>
void prepare_kernel_node(const Params& node) {
  if constexpr (std::is_same_v<Params, CUDA_KERNEL_NODE_PARAMS_v1>) {
    prepare_node(node.func, nullptr);
  } else {
    // The context counts only for a kernel that is not already a function.
    const bool is_function = node.func != nullptr;
    prepare_node(is_function ? static_cast<void*>(node.func) : node.kern,
                 is_function ? nullptr : node.ctx);
  }
}

// A node's parameters are always the last argument.
template <class... Args>
auto* parameters_of(Args... args) {
  return std::get<sizeof...(Args) - 1>(std::tie(args...));
}

// The part that a host node's callback is in.
inline auto& host_part(CUgraphNodeParams& node) { return node.host; }
inline auto& host_part(CUDA_HOST_NODE_PARAMS& node) { return node; }

template <class Real, class... Args>
CUresult set_kernel_node(Real real, Args... args) {
  const CUresult result = real(args...);
  if (result == CUDA_SUCCESS) prepare_kernel_node(*parameters_of(args...));
  return result;
}

template <class Real, class... Args>
CUresult set_host_node(Real real, Args... args) {
  if (parameters_of(args...) == nullptr) return real(args...);
  auto node = *parameters_of(args...);
  auto& host = host_part(node);
  return enqueue_callback(host.fn, host.userData, step_before_host_node,
                          [&](CUhostFn chosen, void* its_data) {
                            host.fn = chosen;
                            host.userData = its_data;
                            std::tuple<Args...> changed(args...);
                            std::get<sizeof...(Args) - 1>(changed) = &node;
                            return std::apply(real, changed);
                          });
}

template <class Real, class... Args>
CUresult set_any_node(Real real, Args... args) {
  const CUgraphNodeParams* const node = parameters_of(args...);
  if (node != nullptr && node->type == CU_GRAPH_NODE_TYPE_HOST) return set_host_node(real, args...);
  const CUresult result = real(args...);
  if (result == CUDA_SUCCESS && node != nullptr && node->type == CU_GRAPH_NODE_TYPE_KERNEL)
    prepare_kernel_node(node->kernel);
  return result;
}

template <class Real, class... Rest>
CUresult instantiate_graph(Real real, CUgraphExec* made, CUgraph graph, Rest... rest) {
  const CUresult result = real(made, graph, rest...);
  if (result == CUDA_SUCCESS && current_session().output().has_rings())
    guarded([&] { note_instance(*made, graph); });
  return result;
}

template <class Real>
CUresult destroy_instance(Real real, CUgraphExec graph) {
  guarded([&] { forget_instance(graph); });
  return real(graph);
}

// The program gets back the callback that it gave.
template <class Real, class Params>
CUresult get_node(Real real, CUgraphNode handle, Params* node) {
  const CUresult result = real(handle, node);
  if (result != CUDA_SUCCESS) return result;
  if constexpr (std::is_same_v<Params, CUgraphNodeParams>) {
    if (node->type != CU_GRAPH_NODE_TYPE_HOST) return result;
  }
  host_part(*node).fn = unwrapped(host_part(*node).fn);
  return result;
}

}  // namespace devprint::cuda
