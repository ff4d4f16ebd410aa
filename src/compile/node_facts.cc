#include "compile/node_facts.h"

#include "ops/attr_types.h"
#include "ops/declared_ops.h"

namespace plateau::core {
namespace {

// Without a leading underscore it is part of a compiled function's key. TensorFlow allows no such name.
constexpr std::string_view kCalledByName = "called by name";

}  // namespace

FunctionAttr CallByName(std::string name, AttrMap attrs) {
  attrs.Set(kCalledByName, true);
  return {std::move(name), std::make_shared<AttrMap>(std::move(attrs))};
}

std::vector<int32_t> EffectsOf(const FunctionDef& function, const AttrMap* bindings) {
  std::vector<int32_t> effects = function.control_returns;
  if (!effects.empty() || bindings == nullptr || bindings->Find(kCalledByName) == nullptr) return effects;
  for (int32_t id = 0; id < std::ssize(function.nodes); ++id) {
    const Op* op = FindOp(function.nodes[id].op);
    if (op != nullptr && IsStatefulInTensorFlow(*op)) effects.push_back(id);
  }
  return effects;
}

std::optional<FunctionAttr> CalledFunction(const Graph& graph, const Node& node, const AttrMap& attrs) {
  if (node.op == "PartitionedCall" || node.op == "StatefulPartitionedCall") {
    const auto* function = attrs.FindAs<FunctionAttr>("f");
    if (function == nullptr) throw InvalidArgument("attribute 'f': expected a function");
    return *function;
  }
  if (graph.HasFunction(node.op)) return CallByName(node.op, attrs);
  return std::nullopt;
}

std::vector<PortType> ArgumentTypes(const std::vector<FunctionDef::Argument>& arguments, const AttrMap* bindings) {
  std::vector<PortType> types;
  for (const FunctionDef::Argument& argument : arguments) {
    const DType* dtype = &argument.dtype;
    if (*dtype == DType::kInvalid) dtype = bindings == nullptr ? nullptr : bindings->FindAs<DType>(argument.type_attr);
    if (dtype == nullptr) throw InvalidArgument("the function's argument '{}' has no dtype", argument.name);
    types.push_back({*dtype});
  }
  return types;
}

std::optional<std::vector<PortType>> OutputTypes(const Graph& graph, const Node& node) {
  try {
    if (const Op* op = FindOp(node.op)) return op->parsed.OutputTypes(node.attrs);
    if (graph.HasFunction(node.op)) return ArgumentTypes(graph.ParseFunction(node.op).results, &node.attrs);
    if (const Op* op = FindDeclaredOp(node.op)) return op->parsed.OutputTypes(node.attrs);
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
  }
  return std::nullopt;
}

PortType TypeOf(const Graph& graph, Endpoint tensor) {
  const Node& node = graph.node(tensor.node);
  const std::optional<std::vector<PortType>> types = OutputTypes(graph, node);
  if (tensor.output < 0 || (types && tensor.output >= std::ssize(*types)))
    throw OutOfRange("node '{}' ({}) has no output {}", node.name, node.op, tensor.output);
  return types ? (*types)[tensor.output] : PortType();
}

PartialShape DeclaredShape(const Graph& graph, Endpoint endpoint) {
  const Node& node = graph.node(endpoint.node);
  if (node.op.starts_with("Placeholder") || node.op == "VariableV2") {
    if (const auto* shape = node.attrs.FindAs<PartialShape>("shape"); shape != nullptr && shape->has_rank())
      return *shape;
  }
  if (const auto* value = node.attrs.FindAs<TensorAttr>("value"); value != nullptr && node.op == "Const")
    return value->shape;
  const auto* shapes = node.attrs.FindAs<std::vector<PartialShape>>("_output_shapes");
  if (shapes == nullptr || endpoint.output < 0 || endpoint.output >= std::ssize(*shapes)) return {};
  return (*shapes)[endpoint.output];
}

bool IsSmall(const TensorAttr& tensor) {
  auto bytes = static_cast<double>(ElementSize(tensor.dtype));
  for (const int64_t dim : tensor.shape.dims()) bytes *= static_cast<double>(dim);
  return bytes <= kLargestPlanConstant && tensor.proto.size() <= 2 * kLargestPlanConstant;
}

const TensorAttr* ConstantDefault(const Graph& graph, const Node& node) {
  if (node.op != "PlaceholderWithDefault" || node.inputs.size() != 1 || !node.control_inputs.empty()) return nullptr;
  const Node& source = graph.node(node.inputs[0].node);
  if (source.op != "Const" || !source.control_inputs.empty()) return nullptr;
  const auto* value = source.attrs.FindAs<TensorAttr>("value");
  const auto* dtype = node.attrs.FindAs<DType>("dtype");
  return value != nullptr && dtype != nullptr && value->dtype == *dtype && IsSmall(*value) ? value : nullptr;
}

}  // namespace plateau::core
