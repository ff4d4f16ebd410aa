#include "session/impl/graph_facts.h"

namespace plateau::core {

KnownTensor GraphFacts::KnownOf(const Graph& graph, Endpoint tensor) {
  const std::lock_guard lock(mutex_);
  return shapes_.Of(graph, tensor);
}

void GraphFacts::RefineShape(const Graph& graph, Endpoint tensor, const PartialShape& shape) {
  const std::lock_guard lock(mutex_);
  shapes_.Refine(graph, tensor, shape);
}

std::vector<GraphFacts::Reader> GraphFacts::ReadersOf(const Graph& graph, int32_t node) {
  constexpr size_t kBytesForANode = 64;
  const std::lock_guard lock(mutex_);
  if (std::ssize(readers_) < graph.size()) readers_.resize(graph.size());
  for (; listed_readers_ < graph.size(); ++listed_readers_) {
    const int32_t id = listed_readers_;
    const Node& reader = graph.node(id);
    charge_.Resize(charge_.bytes() + kBytesForANode +
                   2 * sizeof(Reader) * (reader.inputs.size() + reader.control_inputs.size()));
    for (int32_t i = 0; i < std::ssize(reader.inputs); ++i)
      readers_[reader.inputs[i].node].push_back({id, i, reader.inputs[i].output});
    for (const int32_t control : reader.control_inputs)
      readers_[control].push_back({id, Reader::kControl, Reader::kControl});
  }
  return readers_[node];
}

}  // namespace plateau::core
