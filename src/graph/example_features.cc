#include "graph/example_features.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/callback.h"
#include "format/tensor_proto.h"

namespace plateau::core {
namespace {

constexpr int kMaxCallDepth = 16;
constexpr int64_t kAnyLength[] = {PartialShape::kUnknownDim};

// The nodes of a graph or of a function.
struct Scope {
  int32_t size;
  Callback<const Node&(int32_t)> node;
};

template <class T>
std::vector<T> ListAttr(const Node& node, std::string_view name) {
  const auto* list = node.attrs.FindAs<std::vector<T>>(name);
  return list != nullptr ? *list : std::vector<T>();
}

// The strings of the constants that feed the inputs [first, first + count) of `node`.
std::vector<std::string> ConstantKeys(const Scope& scope, const Node& node, size_t first, size_t count) {
  std::vector<std::string> keys;
  for (size_t i = first; i < std::min(first + count, node.inputs.size()); ++i) {
    if (node.inputs[i].node == Edge::kArgument) return {};
    const auto* value = scope.node(node.inputs[i].node).attrs.FindAs<TensorAttr>("value");
    if (value == nullptr || value->dtype != DType::kString) return {};
    // Each distinct key takes at least a byte of the file, so a shape that declares more keys than that is not trusted.
    if (DecodeShape(DecodeTensorHeader(value->proto).shape_proto).size() > std::ssize(value->proto)) return {};
    const Tensor tensor = value->Decode({Budget::Process(), Use::kWorkspaces});
    for (const String& key : tensor.Values<String>()) keys.emplace_back(key.view());
  }
  return keys;
}

class FeatureFinder {
 public:
  explicit FeatureFinder(const Graph& graph) : graph_(graph) {}

  // Follows the value of `start` through the ops that only pass it on, and into calls.
  void Follow(const Scope& scope, Endpoint start, int depth) {
    std::set<Endpoint> seen = {start};
    for (std::vector<Endpoint> pending = {start}; !pending.empty();) {
      const Endpoint value = pending.back();
      pending.pop_back();
      for (int32_t id = 0; id < scope.size; ++id) {
        const Node& node = scope.node(id);
        for (int32_t i = 0; i < std::ssize(node.inputs); ++i) {
          if (node.inputs[i].node != value.node || node.inputs[i].output != value.output) continue;
          if (i == 0 && PassesOn(node.op) && seen.insert({id, 0}).second) pending.push_back({id, 0});
          if (i == 0) Collect(scope, node);
          FollowCall(node, i, depth);
        }
      }
    }
  }

  std::vector<ExampleFeature> Features() const {
    std::vector<ExampleFeature> features;
    for (const auto& [name, feature] : features_) features.push_back(feature);
    return features;
  }

 private:
  static bool PassesOn(std::string_view op) {
    return op == "Identity" || op == "Reshape" || op == "Squeeze" || op == "ExpandDims" || op == "EnsureShape";
  }

  void FollowCall(const Node& node, int32_t argument, int depth) {
    const auto* callee = node.op.ends_with("PartitionedCall") ? node.attrs.FindAs<FunctionAttr>("f") : nullptr;
    const std::string& name = callee != nullptr ? callee->name : node.op;
    if (depth == kMaxCallDepth || !graph_.HasFunction(name) || !followed_.emplace(name, argument).second) return;
    const FunctionDef function = graph_.ParseFunction(name);
    const auto node_at = [&](int32_t id) -> const Node& { return function.nodes[id]; };
    Follow({static_cast<int32_t>(function.nodes.size()), node_at}, {Edge::kArgument, argument}, depth + 1);
  }

  void Collect(const Scope& scope, const Node& node) {
    if (node.op != "ParseExample" && node.op != "ParseExampleV2" && node.op != "ParseSingleExample") return;
    const auto sparse = ListAttr<DType>(node, "sparse_types"), dense = ListAttr<DType>(node, "Tdense");
    const auto shapes = ListAttr<PartialShape>(node, "dense_shapes");
    if (node.op == "ParseExample") {
      Add(ConstantKeys(scope, node, 2 + sparse.size(), dense.size()), dense, shapes);
      Add(ConstantKeys(scope, node, 2, sparse.size()), sparse, {});
    } else if (node.op == "ParseExampleV2") {
      Add(ConstantKeys(scope, node, 3, 1), dense, shapes);
      Add(ConstantKeys(scope, node, 2, 1), sparse, {});
      Add(ConstantKeys(scope, node, 4, 1), ListAttr<DType>(node, "ragged_value_types"), {});
    } else {
      Add(ListAttr<std::string>(node, "dense_keys"), dense, shapes);
      Add(ListAttr<std::string>(node, "sparse_keys"), sparse, {});
    }
  }

  void Add(const std::vector<std::string>& keys, const std::vector<DType>& dtypes,
           const std::vector<PartialShape>& shapes) {
    if (keys.size() != dtypes.size()) return;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (dtypes[i] != DType::kFloat32 && dtypes[i] != DType::kInt64 && dtypes[i] != DType::kString) continue;
      const bool shaped = i < shapes.size() && shapes[i].has_rank() && shapes[i].rank() < kMaxRank;
      features_.try_emplace(keys[i], ExampleFeature{keys[i], dtypes[i], shaped ? shapes[i] : PartialShape(kAnyLength)});
    }
  }

  const Graph& graph_;
  std::set<std::pair<std::string, int32_t>> followed_;
  std::map<std::string, ExampleFeature> features_;
};

}  // namespace

std::vector<ExampleFeature> FindExampleFeatures(const Graph& graph, Endpoint input) {
  FeatureFinder finder(graph);
  const auto node_at = [&](int32_t id) -> const Node& { return graph.node(id); };
  finder.Follow({graph.size(), node_at}, input, 0);
  return finder.Features();
}

}  // namespace plateau::core
