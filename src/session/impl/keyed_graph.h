#pragma once

#include <cstdint>
#include <memory>

#include "graph/graph.h"
#include "session/session.h"

namespace plateau::core {

// A graph, with the facts about it that every run consults.
class KeyedGraph {
 public:
  explicit KeyedGraph(std::shared_ptr<const Graph> graph);
  // For a graph that has grown from that of `earlier`. One thread at a time may do this.
  KeyedGraph(std::shared_ptr<const Graph> graph, const KeyedGraph& earlier);

  const std::shared_ptr<const Graph>& graph() const { return graph_; }

  // Whether the tensor has a constant default, so that feeding it or not needs no plan of its own.
  bool IsOptional(Endpoint feed) const { return feed.output == 0 && (*is_optional_)[feed.node]; }

  // Names a call's plan, whatever the order of its tensors and whichever optional inputs it gives. Calls that give
  // none have a plan apart, in which the defaults are folded. A node that the graph lacks is INVALID_ARGUMENT.
  uint64_t PlanKey(const CallSpec& spec) const;

 private:
  void CatchUp();
  void CheckNode(int32_t node) const;

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<AppendOnly<bool>> is_optional_;
};

}  // namespace plateau::core
