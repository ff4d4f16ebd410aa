#include "graph/import.h"

#include <algorithm>
#include <map>

#include "format/proto_reader.h"
#include "graph/graph_index.h"
#include "graph/node_def.h"

namespace plateau::core {

class GraphImporter {
 public:
  GraphImporter(Graph& graph, const ImportOptions& options)
      : graph_(graph), index_(*graph.index_), options_(options), first_new_(graph.size()) {
    for (const auto& [name, endpoint] : options.input_map) input_map_[TensorId(name)] = Existing(endpoint);
    for (const auto& [name, node] : options.control_map) {
      control_map_[std::string_view(name).substr(name.starts_with('^') ? 1 : 0)] = Existing({node}).node;
    }
    for (const int32_t node : options.control_dependencies) Existing({node});
  }

  void Import(const std::shared_ptr<const Blob>& blob, std::string_view graph_def, const Account& account) {
    const auto producer = static_cast<int>(FindInt(FindBytes(graph_def, kGraphVersions), kVersionProducer));
    graph_.producer_version_ = index_.sources.empty() ? producer : std::min(producer, graph_.producer_version_);
    source_ = std::make_shared<Graph::Index::Source>(Graph::Index::Source{blob, producer, Charge(account, 0)});
    index_.sources.push_back(source_);

    ChoosePrefix();
    for (ProtoReader field(graph_def); field.Next();) {
      if (field.number() == kGraphNode) NumberNode(field.Bytes());
      if (field.number() == kGraphLibrary) AddFunctions(field.Bytes());
    }
    graph_.nodes_.reserve(first_new_ + numbers_.size());
    for (ProtoReader field(graph_def); field.Next(kGraphNode);) AddNode(field.Bytes());
  }

 private:
  static constexpr size_t kMaxNodes = 10'000'000;
  static constexpr size_t kIndexEntryBytes = 112;

  Endpoint Existing(Endpoint endpoint) const {
    if (endpoint.node >= 0 && endpoint.node < first_new_ && endpoint.output >= 0) return endpoint;
    throw InvalidArgument("the import options refer to node {}, but the graph has {}", endpoint.node, first_new_);
  }

  void Hold(size_t bytes) { source_->parsed.Resize(source_->parsed.bytes() + bytes); }

  bool IsScopeTaken(std::string_view scope) const {
    return std::ranges::any_of(graph_.nodes_, [scope](const auto& node) {
      return node->name.starts_with(scope) && (node->name.size() == scope.size() || node->name[scope.size()] == '/');
    });
  }

  void ChoosePrefix() {
    std::string_view wanted = options_.prefix;
    if (wanted.ends_with('/')) wanted.remove_suffix(1);
    if (wanted.empty()) return;
    prefix_ = wanted;
    for (int suffix = 1; options_.uniquify_prefix && IsScopeTaken(prefix_); ++suffix) {
      prefix_ = fmt::format("{}_{}", wanted, suffix);
    }
    prefix_ += '/';
  }

  std::string ChooseName(const std::string& given) const {
    std::string name = prefix_ + given;
    if (!index_.nodes.Find(name)) return name;
    if (!options_.uniquify_names) throw InvalidArgument("the graph already has a node named '{}'", name);
    for (int suffix = 1;; ++suffix) {
      const std::string numbered = fmt::format("{}_{}", given, suffix);
      name = prefix_ + numbered;
      if (!index_.nodes.Find(name) && !numbers_.Find(numbered)) return name;
    }
  }

  void NumberNode(std::string_view proto) {
    const size_t number = first_new_ + numbers_.size();
    if (number >= kMaxNodes) throw InvalidArgument("the graph has more than {} nodes", kMaxNodes);
    Hold(kIndexEntryBytes);
    const std::string_view name = FindBytes(proto, kNodeName);
    if (!numbers_.Add(name)) throw InvalidArgument("two nodes are named '{}'", name);
  }

  void AddFunctions(std::string_view library) {
    for (ProtoReader field(library); field.Next(kLibraryFunction);) {
      const std::string_view proto = field.Bytes(), name = FunctionDefName(proto);
      Hold(kIndexEntryBytes + name.size());
      const auto [place, added] = index_.functions.emplace(name, Graph::Index::Function{source_.get(), proto});
      if (!added && place->second.proto != proto) throw InvalidArgument("two functions are named '{}'", name);
      if (added) Hold(index_.implementations.Add(name, proto));
    }
  }

  void AddNode(std::string_view proto) {
    Node parsed = ParseNodeDef(source_->blob, proto, source_->producer);
    ConnectInputs(parsed);
    parsed.name = ChooseName(parsed.name);
    // Two imports of one loop must not share a frame.
    const auto* frame =
        parsed.op == "Enter" || parsed.op == "RefEnter" ? parsed.attrs.FindAs<std::string>("frame_name") : nullptr;
    if (frame != nullptr) parsed.attrs.Set("frame_name", prefix_ + *frame);

    // A copy has no spare capacity, and a graph keeps its nodes for as long as it serves.
    auto node = std::make_shared<const Node>(parsed);
    Hold(HeapBytes(*node));
    index_.nodes.Add(node->name);
    graph_.nodes_.push_back(std::move(node));
  }

  void ConnectInputs(Node& node) const {
    for (ProtoReader field(node.proto); field.Next(kNodeInput);) {
      const std::string_view name = field.Bytes();
      if (name.starts_with('^')) {
        const auto mapped = control_map_.find(name.substr(1));
        node.control_inputs.push_back(mapped != control_map_.end() ? mapped->second : Find(node, name.substr(1)));
      } else if (const auto mapped = input_map_.find(TensorId(name)); mapped != input_map_.end()) {
        node.inputs.push_back({mapped->second.node, mapped->second.output});
      } else {
        const TensorId id(name);
        node.inputs.push_back({Find(node, id.node), id.output});
      }
    }
    // The others wait through their inputs.
    const auto is_new = [this](int32_t number) { return number >= first_new_; };
    if (std::ranges::any_of(node.inputs, is_new, &Edge::node) || std::ranges::any_of(node.control_inputs, is_new))
      return;
    for (const int32_t control : options_.control_dependencies) node.control_inputs.push_back(control);
  }

  int32_t Find(const Node& consumer, std::string_view name) const {
    const std::optional<int32_t> found = numbers_.Find(name);
    if (!found) throw InvalidArgument("node '{}': its input '{}' does not exist", consumer.name, name);
    return first_new_ + *found;
  }

  Graph& graph_;
  Graph::Index& index_;
  const ImportOptions& options_;
  const int32_t first_new_;
  std::map<TensorId, Endpoint> input_map_;
  std::map<std::string_view, int32_t> control_map_;
  std::shared_ptr<Graph::Index::Source> source_;
  std::string prefix_;
  NameIndex numbers_;  // Of the new nodes, by their names in the file.
};

std::shared_ptr<const Graph> ImportGraphDef(const Graph& base, const std::shared_ptr<const Blob>& blob,
                                            std::string_view graph_def, const Account& account,
                                            const ImportOptions& options) {
  auto graph = std::make_shared<Graph>(base);
  GraphImporter(*graph, options).Import(blob, graph_def, account);
  return graph;
}

}  // namespace plateau::core
