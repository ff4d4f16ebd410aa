#include "graph/graph.h"

#include "graph/graph_index.h"
#include "graph/node_def.h"

namespace plateau::core {

Graph::Graph() : index_(std::make_unique<Index>()) {}

Graph::Graph(const Graph& other)
    : nodes_(other.nodes_),
      index_(std::make_unique<Index>(*other.index_)),
      producer_version_(other.producer_version_) {}

Graph::~Graph() = default;

std::optional<int32_t> Graph::FindNode(std::string_view name) const { return index_->nodes.Find(name); }

Endpoint Graph::FindTensor(std::string_view name) const {
  const TensorId id(name);
  const std::optional<int32_t> node = FindNode(id.node);
  if (!node) throw NotFound("tensor '{}': the graph has no node named '{}'", name, id.node);
  return {*node, id.output};
}

std::string Graph::TensorName(Endpoint endpoint) const {
  return fmt::format("{}:{}", node(endpoint.node).name, endpoint.output);
}

bool Graph::HasFunction(std::string_view name) const { return index_->functions.contains(name); }

FunctionDef Graph::ParseFunction(std::string_view name) const {
  const auto found = index_->functions.find(name);
  if (found == index_->functions.end()) throw NotFound("the graph has no function named '{}'", name);
  const auto& [source, proto] = found->second;
  return ParseFunctionDef(source->blob, proto, source->producer);
}

std::string_view Graph::FunctionForCpu(std::string_view name) const { return index_->implementations.ForCpu(name); }

void Graph::EvictBytes() const {
  for (const auto& source : index_->sources) source->blob->Evict();
}

}  // namespace plateau::core
