#include "graph/graph.h"

#include "graph/graph_store.h"
#include "graph/node_def.h"

namespace plateau::core {

Graph::Graph() : store_(std::make_shared<Store>()), nodes_(&store_->nodes) {}

std::optional<int32_t> Graph::FindNode(std::string_view name) const {
  const std::lock_guard lock(store_->mutex);
  const std::optional<int32_t> id = store_->node_names.Find(name);
  return id < size_ ? id : std::nullopt;
}

Endpoint Graph::FindTensor(std::string_view name) const {
  const TensorId id(name);
  const std::optional<int32_t> node = FindNode(id.node);
  if (!node) throw NotFound("tensor '{}': the graph has no node named '{}'", name, id.node);
  return {*node, id.output};
}

std::string Graph::TensorName(Endpoint endpoint) const {
  return fmt::format("{}:{}", node(endpoint.node).name, endpoint.output);
}

std::optional<int32_t> Graph::FunctionNumber(std::string_view name) const {
  const std::lock_guard lock(store_->mutex);
  const std::optional<int32_t> number = store_->function_names.Find(name);
  return number && *number < function_count_ ? number : std::nullopt;
}

int32_t Graph::RequireFunction(std::string_view name) const {
  const std::optional<int32_t> number = FunctionNumber(name);
  if (!number) throw NotFound("the graph has no function named '{}'", name);
  return *number;
}

bool Graph::HasFunction(std::string_view name) const { return FunctionNumber(name).has_value(); }

FunctionDef Graph::ParseFunction(std::string_view name) const {
  const auto& [source, proto, is_built] = store_->functions[RequireFunction(name)];
  return ParseFunctionDef(source->blob, proto, source->producer);
}

StoredFunction Graph::FindFunction(std::string_view name) const { return function(RequireFunction(name)); }

StoredFunction Graph::function(size_t number) const {
  const auto& [source, proto, is_built] = store_->functions[number];
  return {source->blob, proto, is_built};
}

std::string_view Graph::FunctionForCpu(std::string_view name) const {
  const std::lock_guard lock(store_->mutex);
  const std::string_view twin = store_->implementations.ForCpu(name);
  return store_->function_names.Find(twin) < function_count_ ? twin : name;
}

void Graph::EvictBytes() const {
  const std::lock_guard lock(store_->mutex);
  for (const size_t source : store_->evictable_sources) store_->sources[source]->blob->Evict();
}

void Graph::Store::RollBackTo(const Graph& graph) {
  const std::lock_guard lock(mutex);
  node_names.Truncate(graph.size_);
  const bool loses_functions = functions.size() > graph.function_count_;
  function_names.Truncate(static_cast<int32_t>(graph.function_count_));
  while (!evictable_sources.empty() && evictable_sources.back() >= graph.source_count_) evictable_sources.pop_back();
  nodes.Truncate(graph.size_);
  functions.Truncate(graph.function_count_);
  sources.Truncate(graph.source_count_);
  if (!loses_functions) return;
  implementations = {};
  for (size_t i = 0; i < functions.size(); ++i)
    implementations.Add(FunctionDefName(functions[i].proto), functions[i].proto);
}

}  // namespace plateau::core
