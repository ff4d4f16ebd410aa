#include "session/shared_graph.h"

#include <algorithm>
#include <map>
#include <set>

#include "compile/node_facts.h"
#include "format/proto_writer.h"
#include "graph/graph_store.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "graph/walk.h"
#include "session/function_definition.h"
#include "session/impl/graph_facts.h"
#include "session/session.h"

namespace plateau::core {
namespace {

// Looks up what the request asks for. An import may rename its nodes, so they are found by their place in the file.
Imported FindImported(const Graph& graph, std::string_view graph_def, int32_t first, const ImportRequest& request) {
  Imported imported;
  const auto& input_map = request.options.input_map;
  if (request.tensors.empty() && request.nodes.empty() && input_map.empty()) return imported;
  std::map<std::string_view, int32_t> ids;
  for (ProtoReader field(graph_def); field.Next(kGraphNode);) ids.emplace(FindBytes(field.Bytes(), kNodeName), first++);
  const auto id_of = [&](std::string_view name) {
    if (!ids.contains(name)) throw InvalidArgument("the imported graph has no node '{}' to return", name);
    return ids.at(name);
  };
  for (const std::string& name : request.nodes) imported.nodes.push_back(id_of(name));
  for (const std::string& name : request.tensors) {
    const TensorId wanted(name);
    const auto mapped = std::ranges::find(input_map, wanted, [](const auto& entry) { return TensorId(entry.first); });
    if (mapped != input_map.end()) {
      imported.tensors.push_back(mapped->second);
      continue;
    }
    const Endpoint tensor = imported.tensors.emplace_back(Endpoint{id_of(wanted.node), wanted.output});
    if (const auto types = OutputTypes(graph, graph.node(tensor.node)); types && tensor.output >= std::ssize(*types))
      throw InvalidArgument("node '{}' has no output {} to return", wanted.node, wanted.output);
  }
  for (size_t i = 0; i < input_map.size(); ++i) {
    if (!ids.contains(TensorId(input_map[i].first).node)) imported.unused_mappings.push_back(i);
  }
  return imported;
}

}  // namespace

SharedGraph::SharedGraph() : graph_(std::make_shared<Graph>()) {}

SharedGraph::SharedGraph(std::shared_ptr<const Graph> graph, std::shared_ptr<Budget> budget)
    : budget_(std::move(budget)), graph_(std::move(graph)), size_(graph_->size()), has_imports_(true) {}

SharedGraph::~SharedGraph() = default;

std::shared_ptr<Budget> SharedGraph::budget() const {
  const std::lock_guard lock(mutex_);
  if (!budget_) budget_ = MakeModelBudget("imported graph", {});
  return budget_;
}

std::shared_ptr<const Graph> SharedGraph::snapshot() const {
  const std::lock_guard lock(mutex_);
  return graph_;
}

void SharedGraph::Publish(std::shared_ptr<const Graph> graph) {
  const std::lock_guard lock(mutex_);
  graph_.swap(graph);
  size_ = graph_->size();
  ++revision_;
}

int32_t SharedGraph::Grow(Callback<std::shared_ptr<const Graph>(const Graph&, const Account&)> grow) {
  const std::lock_guard turn(growing_);
  const std::shared_ptr<const Graph> present = snapshot();
  Publish(grow(*present, {budget(), Use::kGraph}));
  return present->size();
}

GraphFacts& SharedGraph::facts() const {
  const Account account{budget(), Use::kGraph};
  const std::lock_guard lock(mutex_);
  if (!facts_) facts_ = std::make_unique<GraphFacts>(account);
  return *facts_;
}

void SharedGraph::Adopt(SharedGraph& loaded) {
  const std::lock_guard turn(growing_);
  if (size() > 0) throw InvalidArgument("the graph to load a model into is not empty");
  for (const FunctionDefinition& function : Functions()) loaded.AddFunction(function);
  has_imports_ = true;
  std::shared_ptr<Budget> budget = loaded.budget();
  Publish(loaded.snapshot());
  const std::lock_guard lock(mutex_);
  budget_.swap(budget);
}

Imported SharedGraph::Import(size_t size, Callback<void(char*, size_t)> read, const ImportRequest& request) {
  has_imports_ = true;
  Imported imported;
  Grow([&](const Graph& present, const Account& account) {
    const std::shared_ptr<const Blob> blob = Blob::Read(account, size, read);
    return ImportGraphDef(present, blob, blob->bytes(), account, request.options, [&](const Graph& grown) {
      imported = FindImported(grown, blob->bytes(), present.size(), request);
      blob->Evict();
    });
  });
  return imported;
}

Imported SharedGraph::Import(std::string_view graph_def, const ImportRequest& request) {
  const auto read = [&](char* piece, size_t size) { graph_def.remove_prefix(graph_def.copy(piece, size)); };
  return Import(graph_def.size(), read, request);
}

void SharedGraph::AddFunction(const FunctionDefinition& function) {
  if (!function.stored().is_built) has_imports_ = true;
  Grow([&](const Graph& present, const Account& account) {
    return core::AddFunction(present, function.stored(), account);
  });
}

std::vector<FunctionDefinition> SharedGraph::Functions() const {
  const std::shared_ptr<const Graph> graph = snapshot();
  std::vector<FunctionDefinition> functions;
  functions.reserve(graph->function_count());
  for (size_t i = 0; i < graph->function_count(); ++i) functions.emplace_back(graph->function(i));
  return functions;
}

std::optional<FunctionDefinition> SharedGraph::FindFunction(std::string_view name) const {
  const std::shared_ptr<const Graph> graph = snapshot();
  return graph->HasFunction(name) ? std::optional(FunctionDefinition(graph->FindFunction(name))) : std::nullopt;
}

const Node& SharedGraph::node(int32_t id) const {
  if (id < 0 || id >= size()) throw OutOfRange("expected a node in [0, {}), got {}", size(), id);
  return snapshot()->node(id);
}

std::optional<int32_t> SharedGraph::FindNode(std::string_view name) const { return snapshot()->FindNode(name); }

Endpoint SharedGraph::FindTensor(std::string_view name) const { return snapshot()->FindTensor(name); }

std::string SharedGraph::TensorName(Endpoint tensor) const { return snapshot()->TensorName(tensor); }

CallLists SharedGraph::FindCall(std::span<const std::string> feeds, std::span<const std::string> fetches,
                                std::span<const std::string> targets) const {
  const std::shared_ptr<const Graph> graph = snapshot();
  CallLists call;
  for (const std::string& name : fetches) call.fetches.push_back(graph->FindTensor(name));
  for (const std::string& name : targets) call.targets.push_back(graph->FindTensor(name).node);
  for (const std::string& name : feeds) call.feeds.push_back(graph->FindTensor(name));
  return call;
}

std::vector<int32_t> SharedGraph::FinalNodes() const { return core::FinalNodes(*snapshot()); }

std::string SharedGraph::ToGraphDef() const { return SerializeGraphDef(*snapshot()); }

std::string SharedGraph::ToVersionDef() const {
  return ProtoWriter().Int(kVersionProducer, snapshot()->producer_version()).Take();
}

}  // namespace plateau::core
