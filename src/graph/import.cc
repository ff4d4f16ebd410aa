#include "graph/import.h"

#include <algorithm>
#include <map>
#include <set>

#include "format/proto_reader.h"
#include "format/proto_writer.h"
#include "graph/attr_proto.h"
#include "graph/graph_store.h"
#include "graph/node_def.h"

namespace plateau::core {
namespace {

bool HasVeryFunction(const Graph& graph, std::string_view proto) {
  const std::string_view name = FunctionDefName(proto);
  if (!graph.HasFunction(name)) return false;
  if (graph.FindFunction(name).proto != proto) throw InvalidArgument("two functions are named '{}'", name);
  return true;
}

}  // namespace

// Adds one source to a graph's store.
class GraphGrower {
 public:
  static std::shared_ptr<const Graph> Grow(const Graph& base, Callback<void(GraphGrower&)> add) {
    if (base.source_count_ != base.store_->sources.size()) throw Internal("the graph has been added to already");
    GraphGrower grower(base);
    try {
      add(grower);
    } catch (...) {
      base.store_->RollBackTo(base);
      throw;
    }
    return std::move(grower.graph_);
  }

  const Graph& graph() const { return *graph_; }

  void Begin(const std::shared_ptr<const Blob>& blob, int producer, const Account& account) {
    constexpr size_t kSourceBytes = 256, kLeastWorthEvicting = size_t{64} << 10;
    graph_->producer_version_ = store_.sources.size() == 0 ? producer : std::min(producer, graph_->producer_version_);
    auto source = std::make_unique<Graph::Store::Source>(blob, producer, Charge(account, kSourceBytes));
    source_ = source.get();
    const std::lock_guard lock(store_.mutex);
    store_.sources.Append(std::move(source));
    if (blob->bytes().size() >= kLeastWorthEvicting) store_.evictable_sources.push_back(graph_->source_count_);
    ++graph_->source_count_;
  }

  // Charges for a node that is to come, which will be the graph's `count`th.
  void ExpectNode(size_t count) {
    constexpr size_t kMaxNodes = 10'000'000;
    if (count > kMaxNodes) throw InvalidArgument("the graph has more than {} nodes", kMaxNodes);
    Hold(kIndexEntryBytes);
  }

  Node ParseNode(std::string_view proto) const { return ParseNodeDef(source_->blob, proto, source_->producer); }

  void AddNode(const Node& parsed) {
    // A copy has no spare capacity, and a graph keeps its nodes for as long as it serves.
    auto node = std::make_unique<const Node>(parsed);
    Hold(HeapBytes(*node));
    store_.nodes.Append(std::move(node));
    const std::lock_guard lock(store_.mutex);
    store_.node_names.Add(store_.nodes[graph_->size_++]->name);
  }

  void AddFunction(std::string_view proto, bool is_built) {
    if (HasVeryFunction(*graph_, proto)) return;
    const std::string_view name = FunctionDefName(proto);
    store_.functions.Append({source_, proto, is_built});
    ++graph_->function_count_;
    std::unique_lock lock(store_.mutex);
    store_.function_names.Add(name);
    const size_t bytes = store_.implementations.Add(name, proto);
    lock.unlock();
    Hold(kIndexEntryBytes + bytes);
  }

 private:
  static constexpr size_t kIndexEntryBytes = 112;

  explicit GraphGrower(const Graph& base) : graph_(std::make_shared<Graph>(base)), store_(*base.store_) {}

  void Hold(size_t bytes) { source_->parsed.Resize(source_->parsed.bytes() + bytes); }

  std::shared_ptr<Graph> graph_;
  Graph::Store& store_;
  Graph::Store::Source* source_ = nullptr;
};

namespace {

class GraphImporter {
 public:
  GraphImporter(GraphGrower& grower, const ImportOptions& options)
      : grower_(grower), graph_(grower.graph()), options_(options), first_new_(graph_.size()) {
    for (const auto& [name, endpoint] : options.input_map) input_map_[TensorId(name)] = Existing(endpoint);
    for (const auto& [name, node] : options.control_map) {
      control_map_[std::string_view(name).substr(name.starts_with('^') ? 1 : 0)] = Existing({node}).node;
    }
    for (const int32_t node : options.control_dependencies) Existing({node});
  }

  void Import(std::string_view graph_def) {
    ChoosePrefix();
    for (ProtoReader field(graph_def); field.Next();) {
      if (field.number() == kGraphNode) NumberNode(field.Bytes());
      if (field.number() != kGraphLibrary) continue;
      for (ProtoReader function(field.Bytes()); function.Next(kLibraryFunction);)
        grower_.AddFunction(function.Bytes(), /*is_built=*/false);
    }
    for (ProtoReader field(graph_def); field.Next(kGraphNode);) AddNode(field.Bytes());
  }

 private:
  Endpoint Existing(Endpoint endpoint) const {
    if (endpoint.node >= 0 && endpoint.node < first_new_ && endpoint.output >= 0) return endpoint;
    throw InvalidArgument("the import options refer to node {}, but the graph has {}", endpoint.node, first_new_);
  }

  // Returns the existing scopes and node names that begin with `start`, each cut at the first '/' after `start`.
  std::set<std::string_view> ScopesLike(std::string_view start) const {
    std::set<std::string_view> scopes;
    for (int32_t id = 0; id < first_new_; ++id) {
      const std::string_view name = graph_.node(id).name;
      if (name.starts_with(start)) scopes.insert(name.substr(0, name.find('/', start.size())));
    }
    return scopes;
  }

  void ChoosePrefix() {
    std::string_view wanted = options_.prefix;
    if (wanted.ends_with('/')) wanted.remove_suffix(1);
    if (wanted.empty()) return;
    prefix_ = wanted;
    const std::set<std::string_view> taken =
        options_.uniquify_prefix ? ScopesLike(wanted) : std::set<std::string_view>();
    for (int suffix = 1; taken.contains(prefix_); ++suffix) {
      prefix_ = fmt::format("{}_{}", wanted, suffix);
    }
    prefix_ += '/';
  }

  std::string ChooseName(const std::string& given) const {
    std::string name = prefix_ + given;
    if (!graph_.FindNode(name)) return name;
    if (!options_.uniquify_names) throw InvalidArgument("the graph already has a node named '{}'", name);
    for (int suffix = 1;; ++suffix) {
      const std::string numbered = fmt::format("{}_{}", given, suffix);
      name = prefix_ + numbered;
      if (!graph_.FindNode(name) && !numbers_.Find(numbered)) return name;
    }
  }

  void NumberNode(std::string_view proto) {
    grower_.ExpectNode(first_new_ + numbers_.size() + size_t{1});
    const std::string_view name = FindBytes(proto, kNodeName);
    if (!numbers_.Add(name)) throw InvalidArgument("two nodes are named '{}'", name);
  }

  void AddNode(std::string_view proto) {
    Node parsed = grower_.ParseNode(proto);
    ConnectInputs(parsed);
    parsed.name = ChooseName(parsed.name);
    // Two imports of one loop must not share a frame.
    const auto* frame =
        parsed.op == "Enter" || parsed.op == "RefEnter" ? parsed.attrs.FindAs<std::string>("frame_name") : nullptr;
    if (frame != nullptr) parsed.attrs.Set("frame_name", prefix_ + *frame);
    if (!prefix_.empty()) PrefixColocations(parsed.attrs);
    grower_.AddNode(parsed);
  }

  // Plateau ignores colocation constraints, but TensorFlow refuses an exported graph in which they name a missing node.
  void PrefixColocations(AttrMap& attrs) const {
    constexpr std::string_view kLocation = "loc:@";
    const auto* given = attrs.FindAs<std::vector<std::string>>("_class");
    if (given == nullptr) return;
    std::vector<std::string> classes = *given;
    for (std::string& name : classes) {
      if (name.starts_with(kLocation)) name.insert(kLocation.size(), prefix_);
    }
    attrs.Set("_class", std::move(classes));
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
    // A node that reads another new node already waits for the control dependencies through that node.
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

  GraphGrower& grower_;
  const Graph& graph_;
  const ImportOptions& options_;
  const int32_t first_new_;
  std::map<TensorId, Endpoint> input_map_;
  std::map<std::string_view, int32_t> control_map_;
  std::string prefix_;
  NameIndex numbers_;  // Of the new nodes, by their names in the file.
};

}  // namespace

std::shared_ptr<const Graph> ImportGraphDef(const Graph& base, const std::shared_ptr<const Blob>& blob,
                                            std::string_view graph_def, const Account& account,
                                            const ImportOptions& options, Callback<void(const Graph&)> accept) {
  return GraphGrower::Grow(base, [&](GraphGrower& grower) {
    GraphImporter importer(grower, options);
    grower.Begin(blob, static_cast<int>(FindInt(FindBytes(graph_def, kGraphVersions), kVersionProducer)), account);
    importer.Import(graph_def);
    accept(grower.graph());
  });
}

std::shared_ptr<const Graph> AddNode(const Graph& base, const Node& node, const Account& account) {
  if (base.FindNode(node.name)) throw InvalidArgument("the graph already has a node named '{}'", node.name);
  ProtoWriter proto;
  proto.Bytes(kNodeName, node.name).Bytes(kNodeOp, node.op);
  if (!node.device.empty()) proto.Bytes(kNodeDevice, node.device);
  WriteAttrs(kNodeAttr, node.attrs, proto);
  const std::shared_ptr<const Blob> blob = Blob::Copy(account, proto.Take());
  return GraphGrower::Grow(base, [&](GraphGrower& grower) {
    grower.Begin(blob, kCurrentProducer, account);
    grower.ExpectNode(base.size() + size_t{1});
    Node stored = grower.ParseNode(blob->bytes());
    stored.inputs = node.inputs;
    stored.control_inputs = node.control_inputs;
    stored.is_built = node.is_built;
    grower.AddNode(stored);
    blob->Evict();
  });
}

std::shared_ptr<const Graph> AddFunction(const Graph& base, const StoredFunction& function, const Account& account) {
  return GraphGrower::Grow(base, [&](GraphGrower& grower) {
    if (HasVeryFunction(base, function.proto)) return;
    // A copy, since the blob may be that of a whole model.
    const std::shared_ptr<const Blob> blob = Blob::Copy(account, function.proto);
    grower.Begin(blob, kCurrentProducer, account);
    grower.AddFunction(blob->bytes(), function.is_built);
  });
}

}  // namespace plateau::core
