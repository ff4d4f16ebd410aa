#include "session/flat_call.h"

#include <algorithm>
#include <map>
#include <set>

#include "format/proto_writer.h"
#include "graph/node_def.h"
#include "graph/walk.h"
#include "ops/registry.h"

namespace plateau::core {
namespace {

// Beyond these a call stays one op, which ends a recursion.
constexpr size_t kDeepestCall = 32, kMostOps = 100'000;

// A tensor, as the new nodes see it.
struct Source {
  std::string name;
  int op = -1;  // If an op of the copy computes it.
  int output = 0;
  PortType type = {};
  bool is_in_loop = false;
};

// What stands for a node of the original.
struct CopiedNode {
  std::vector<Source> outputs;
  std::string control;  // The node to wait for, if any.
};

// The graph, or one call of a function.
struct Scope {
  std::string prefix;
  std::vector<std::string> functions;
  std::vector<Source> arguments;
  std::vector<std::string> controls;  // Of the call.
  std::map<int32_t, CopiedNode> copies;
};

// The nodes that a function runs, each after its inputs.
std::vector<int32_t> BodyOrder(const FunctionDef& function) {
  std::vector<std::pair<int32_t, bool>> stack;  // With whether the inputs have been seen to.
  for (const int32_t id : function.control_returns) stack.emplace_back(id, false);
  for (const Edge& edge : function.returns) stack.emplace_back(edge.node, false);
  std::vector<bool> is_seen(function.nodes.size());
  std::vector<int32_t> order;
  while (!stack.empty()) {
    const auto [id, is_ready] = stack.back();
    stack.pop_back();
    if (is_ready) order.push_back(id);
    if (id < 0 || is_seen[id]) continue;
    is_seen[id] = true;
    stack.emplace_back(id, true);
    for (const int32_t control : function.nodes[id].control_inputs) stack.emplace_back(control, false);
    for (const Edge& edge : function.nodes[id].inputs) stack.emplace_back(edge.node, false);
  }
  return order;
}

// Those of `nodes` whose outputs lie within a loop of TensorFlow 1, where nothing can be fed or fetched.
std::set<int32_t> NodesInLoops(const Graph& graph, const std::vector<int32_t>& nodes) {
  std::multimap<int32_t, int32_t> readers;
  std::vector<std::pair<int32_t, int>> stack;  // With the number of loops around the node's inputs.
  for (const int32_t id : nodes) {
    const Node& node = graph.node(id);
    for (const Edge& edge : node.inputs) readers.emplace(edge.node, id);
    for (const int32_t control : node.control_inputs) readers.emplace(control, id);
    if (node.inputs.empty() && node.control_inputs.empty()) stack.emplace_back(id, 0);
  }
  const std::set<int32_t> needed(nodes.begin(), nodes.end());
  for (const auto& [source, reader] : readers) {
    if (!needed.contains(source)) stack.emplace_back(reader, 0);  // It reads a feed.
  }
  std::set<int32_t> seen, inside;
  while (!stack.empty()) {
    auto [id, depth] = stack.back();
    stack.pop_back();
    if (!seen.insert(id).second) continue;
    const std::string& op = graph.node(id).op;
    depth += op == "Enter" || op == "RefEnter" ? 1 : op == "Exit" || op == "RefExit" ? -1 : 0;
    if (depth > 0) inside.insert(id);
    for (auto [reader, end] = readers.equal_range(id); reader != end; ++reader)
      stack.emplace_back(reader->second, depth);
  }
  return inside;
}

bool TakesAttributes(const FunctionDef& function) {
  return std::ranges::any_of(function.nodes, [](const Node& node) {
    return std::ranges::any_of(node.attrs.entries(),
                               [](const auto& entry) { return std::holds_alternative<PlaceholderAttr>(entry.second); });
  });
}

class Flattener {
 public:
  Flattener(const Graph& graph, std::string_view prefix) : graph_(graph), prefix_(prefix) {}

  FlatCall Flatten(const CallSpec& call) {
    std::vector<int32_t> roots;
    for (const Endpoint fetch : call.fetches) roots.push_back(fetch.node);
    Scope top{.prefix = NewName() + "/"};
    const auto source = [&](Endpoint tensor) {
      const Node& node = graph_.node(tensor.node);
      if (IsCopied(node) && std::ranges::count(call.feeds, tensor) == 0)
        return OutputOf(top, tensor.node, node, tensor.output);
      return Source{*shared_.insert(graph_.TensorName(tensor)).first};
    };
    const std::vector<int32_t> order = NodesNeeded(graph_, roots, call.feeds);
    const std::set<int32_t> in_loops = NodesInLoops(graph_, order);
    for (const int32_t id : order) {
      const Node& node = graph_.node(id);
      if (!IsCopied(node)) continue;
      std::vector<Source> inputs;
      for (const Edge& edge : node.inputs) inputs.push_back(source({edge.node, edge.output}));
      if (!in_loops.contains(id)) {
        top.copies[id] = Add(top, node, inputs);
        continue;
      }
      top.copies[id] = AddOp(top, node, inputs, LoopControls(top, node));
      for (Source& output : top.copies[id].outputs) output.is_in_loop = true;
    }
    for (const Endpoint fetch : call.fetches) flat_.results.push_back(Use(source(fetch)));
    constexpr uint32_t kVersions = 4, kProducer = 1;
    flat_.graph_def =
        graph_def_.Bytes(kVersions, ProtoWriter().Int(kProducer, graph_.producer_version()).bytes()).Take();
    flat_.shared_tensors.assign(shared_.begin(), shared_.end());
    return std::move(flat_);
  }

 private:
  // Variables, tables and placeholders have no inputs, and must not be made anew.
  static bool IsCopied(const Node& node) {
    return !node.inputs.empty() || ((node.op == "Const" || node.op == "NoOp") && !node.control_inputs.empty());
  }

  // In a loop, a node may wait for one that comes later in the order.
  std::vector<std::string> LoopControls(const Scope& top, const Node& node) const {
    std::vector<std::string> controls;
    for (const int32_t id : node.control_inputs) {
      if (const auto copy = top.copies.find(id); copy != top.copies.end()) {
        controls.push_back(copy->second.control);
      } else if (IsCopied(graph_.node(id))) {
        controls.push_back(top.prefix + graph_.node(id).name);
      }
    }
    return controls;
  }

  std::string NewName() { return fmt::format("{}/{}", prefix_, names_++); }

  static Source OutputOf(const Scope& scope, int32_t id, const Node& node, size_t output) {
    const auto copy = scope.copies.find(id);
    // A loop of TensorFlow 1 reads a node that comes later.
    if (copy == scope.copies.end()) return {fmt::format("{}{}:{}", scope.prefix, node.name, output)};
    if (output >= copy->second.outputs.size()) throw InvalidArgument("node '{}' has no output {}", node.name, output);
    return copy->second.outputs[output];
  }

  Source SourceIn(const Scope& scope, const FunctionDef& function, const Edge& edge) const {
    if (edge.node == Edge::kArgument) return scope.arguments.at(edge.output);
    const Node& node = function.nodes[edge.node];
    int64_t first = 0;
    if (graph_.HasFunction(node.op)) {
      const std::vector<FunctionDef::Argument> results = graph_.ParseFunction(node.op).results;
      first = std::ranges::find(results, edge.output_name, &FunctionDef::Argument::name) - results.begin();
    } else {
      first = SignatureOf(node).OutputRange(edge.output_name, node.attrs).first;
    }
    return OutputOf(scope, edge.node, node, first + edge.output);
  }

  static const OpSignature& SignatureOf(const Node& node) {
    const Op* op = FindOp(node.op);
    if (op == nullptr) throw Unimplemented("node '{}': Plateau lacks the op {}", node.name, node.op);
    return op->parsed;
  }

  std::string_view Callee(const Node& node) const {
    if (graph_.HasFunction(node.op)) return node.op;
    const auto* function = node.attrs.FindAs<FunctionAttr>("f");
    const bool is_call = node.op == "PartitionedCall" || node.op == "StatefulPartitionedCall";
    return is_call && function != nullptr ? std::string_view(function->name) : "";
  }

  CopiedNode Add(const Scope& scope, const Node& node, const std::vector<Source>& inputs) {
    std::vector<std::string> controls = scope.controls;
    for (const int32_t id : node.control_inputs) {
      if (const auto copy = scope.copies.find(id); copy != scope.copies.end()) controls.push_back(copy->second.control);
    }
    const std::string_view callee = Callee(node);
    if (!callee.empty() && scope.functions.size() < kDeepestCall && flat_.ops.size() < kMostOps) {
      const FunctionDef function = graph_.ParseFunction(graph_.FunctionForCpu(callee));
      if (!TakesAttributes(function) && function.arguments.size() == inputs.size())
        return AddBody(function, {NewName() + "/", scope.functions, inputs, controls});
    }
    return AddOp(scope, node, inputs, controls);
  }

  CopiedNode AddBody(const FunctionDef& function, Scope scope) {
    scope.functions.push_back(function.name);
    for (const int32_t id : BodyOrder(function)) {
      std::vector<Source> inputs;
      for (const Edge& edge : function.nodes[id].inputs) inputs.push_back(SourceIn(scope, function, edge));
      scope.copies[id] = Add(scope, function.nodes[id], inputs);
    }
    CopiedNode call{.control = NewName()};
    std::vector<std::string> ends = scope.controls;
    for (const int32_t id : function.control_returns) ends.push_back(scope.copies[id].control);
    for (const Edge& edge : function.returns) {
      call.outputs.push_back(SourceIn(scope, function, edge));
      if (edge.node != Edge::kArgument) ends.push_back(scope.copies[edge.node].control);
    }
    Write(call.control, "NoOp", {}, ends, "");
    return call;
  }

  CopiedNode AddOp(const Scope& scope, const Node& node, const std::vector<Source>& inputs,
                   const std::vector<std::string>& controls) {
    FlatCall::Op op{node.name, node.op, scope.functions};
    std::vector<std::string> names;
    for (const Source& input : inputs) {
      const int value = Use(input);
      if (value >= 0) op.inputs.push_back(value);
      names.push_back(value >= 0 && !flat_.values[value].tap.empty() ? flat_.values[value].tap : input.name);
    }
    // Hints, which start with an underscore, may name nodes that the copy lacks.
    std::string attrs;
    for (ProtoReader field(node.proto); field.Next(kNodeAttr);) {
      if (!MapEntry(field.Bytes()).key.starts_with('_')) attrs += field.raw();
    }
    CopiedNode copy{.control = scope.prefix + node.name};
    Write(copy.control, node.op, names, controls, attrs);

    std::vector<PortType> types;
    if (graph_.HasFunction(node.op)) {
      for (const FunctionDef::Argument& result : graph_.ParseFunction(node.op).results) types.push_back({result.dtype});
    } else {
      types = SignatureOf(node).OutputTypes(node.attrs);
    }
    // A constant is left for its users to read, since some ops need one.
    const int number = node.op == "Const" ? -1 : static_cast<int>(flat_.ops.size());
    for (int i = 0; i < std::ssize(types); ++i)
      copy.outputs.push_back({fmt::format("{}:{}", copy.control, i), number, i, types[i]});
    if (number >= 0) flat_.ops.push_back(std::move(op));
    return copy;
  }

  // Returns the place of the value, which its first use makes.
  int Use(const Source& source) {
    if (source.op < 0) return -1;
    std::vector<int>& outputs = flat_.ops[source.op].outputs;
    for (const int value : outputs) {
      if (flat_.values[value].output == source.output) return value;
    }
    std::string tap;
    if (const DType dtype = source.type.dtype;
        dtype != DType::kInvalid && !IsHandle(dtype) && !source.type.is_ref && !source.is_in_loop) {
      constexpr uint32_t kType = 6;  // Of AttrValue.
      tap = NewName();
      Write(tap, "Identity", {source.name}, {},
            ProtoWriter().Entry(kNodeAttr, "T", ProtoWriter().Int(kType, static_cast<int>(dtype)).bytes()).bytes());
    }
    flat_.values.push_back({source.op, source.output, source.type.dtype, source.name, tap});
    return outputs.emplace_back(static_cast<int>(flat_.values.size()) - 1);
  }

  void Write(std::string_view name, std::string_view op, const std::vector<std::string>& inputs,
             const std::vector<std::string>& controls, std::string_view attrs) {
    constexpr uint32_t kNode = 1;  // Of GraphDef.
    ProtoWriter node;
    node.Bytes(kNodeName, name).Bytes(kNodeOp, op);
    for (const std::string& input : inputs) node.Bytes(kNodeInput, input);
    for (const std::string& control : std::set(controls.begin(), controls.end())) node.Bytes(kNodeInput, "^" + control);
    graph_def_.Bytes(kNode, node.Raw(attrs).bytes());
  }

  const Graph& graph_;
  const std::string_view prefix_;
  FlatCall flat_;
  ProtoWriter graph_def_;
  std::set<std::string> shared_;
  int names_ = 0;
};

}  // namespace

FlatCall FlatCall::Of(const SharedGraph& graph, const CallSpec& call, std::string_view prefix) {
  const std::shared_ptr<const Graph> snapshot = graph.snapshot();
  return Flattener(*snapshot, prefix).Flatten(call);
}

}  // namespace plateau::core
