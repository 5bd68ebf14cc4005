#include "cuda/graphs.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "support/process_local.hpp"
#include "support/thread_cache.hpp"

namespace devprint::cuda {
namespace {

struct chains {
  cache_version version;
  std::mutex mutex;
  std::unordered_set<CUgraphExec> all;
};

bool has_repeats(std::vector<CUgraphNode>& nodes) {
  std::ranges::sort(nodes);
  return std::ranges::adjacent_find(nodes) != nodes.end();
}

bool has_graph_inside(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_GRAPH;
  driver().node_type(node, &type);
  return type == CU_GRAPH_NODE_TYPE_GRAPH || type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

// A graph has no cycle, so it is a chain if it has one edge fewer than nodes, and none forks or
// joins. An edge that is not of the default kind lets its kernels overlap.
bool has_shape_of_chain(CUgraph graph) {
  size_t node_count = 0;
  size_t edge_count = 0;
  if (driver().graph_edges == nullptr ||
      driver().graph_nodes(graph, nullptr, &node_count) != CUDA_SUCCESS || node_count == 0 ||
      driver().graph_edges(graph, nullptr, nullptr, nullptr, &edge_count) != CUDA_SUCCESS ||
      edge_count + 1 != node_count)
    return false;
  std::vector<CUgraphNode> nodes(node_count);
  if (driver().graph_nodes(graph, nodes.data(), &node_count) != CUDA_SUCCESS ||
      std::ranges::any_of(nodes, has_graph_inside))
    return false;
  if (edge_count == 0) return true;
  std::vector<CUgraphNode> from(edge_count);
  std::vector<CUgraphNode> to(edge_count);
  std::vector<CUgraphEdgeData> kinds(edge_count);
  const auto is_default = [](const CUgraphEdgeData& edge) {
    return edge.type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT && edge.from_port == 0;
  };
  return driver().graph_edges(graph, from.data(), to.data(), kinds.data(), &edge_count) ==
             CUDA_SUCCESS &&
         std::ranges::all_of(kinds, is_default) && !has_repeats(from) && !has_repeats(to);
}

void set_chain(CUgraphExec graph, bool is_one) {
  auto& known = process_local<chains>();
  const std::lock_guard lock(known.mutex);
  if (is_one ? known.all.insert(graph).second : known.all.erase(graph) != 0)
    known.version.advance();
}

}  // namespace

void note_instance(CUgraphExec made, CUgraph graph) { set_chain(made, has_shape_of_chain(graph)); }

void forget_instance(CUgraphExec gone) { set_chain(gone, false); }

bool is_chain(CUgraphExec graph) {
  static thread_local constinit thread_cache<bool, 64> answers;
  auto& known = process_local<chains>();
  return answers.get({graph, &known}, known.version, [&](bool& answer) {
    const std::lock_guard lock(known.mutex);
    answer = known.all.contains(graph);
    return true;
  });
}

}  // namespace devprint::cuda
