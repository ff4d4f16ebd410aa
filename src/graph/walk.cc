#include "graph/walk.h"

#include <algorithm>

namespace plateau::core {

std::vector<int32_t> NodesNeeded(const Graph& graph, std::span<const int32_t> roots, std::span<const Endpoint> feeds) {
  struct Visit {
    int32_t node;
    bool inputs_done;
  };
  std::vector<Visit> stack;
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) stack.push_back({*root, false});
  std::vector<bool> seen(graph.size());
  std::vector<int32_t> order;
  while (!stack.empty()) {
    const auto [id, inputs_done] = stack.back();
    stack.pop_back();
    if (inputs_done) order.push_back(id);
    if (seen[id]) continue;
    seen[id] = true;
    stack.push_back({id, true});
    const Node& node = graph.node(id);
    for (const int32_t input : node.control_inputs) stack.push_back({input, false});
    for (auto input = node.inputs.rbegin(); input != node.inputs.rend(); ++input) {
      if (std::ranges::count(feeds, Endpoint{input->node, input->output}) == 0) stack.push_back({input->node, false});
    }
  }
  return order;
}

std::vector<int32_t> FinalNodes(const Graph& graph) {
  std::vector<bool> read(graph.size());
  for (int32_t id = 0; id < graph.size(); ++id) {
    for (const Edge& input : graph.node(id).inputs) read[input.node] = true;
    for (const int32_t input : graph.node(id).control_inputs) read[input] = true;
  }
  std::vector<int32_t> nodes;
  for (int32_t id = 0; id < graph.size(); ++id) {
    if (!read[id] && !graph.node(id).inputs.empty()) nodes.push_back(id);
  }
  return nodes;
}

}  // namespace plateau::core
