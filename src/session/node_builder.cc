#include "session/node_builder.h"

#include <algorithm>

#include "compile/node_facts.h"
#include "format/tensor_proto.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "ops/attr_types.h"
#include "ops/binding.h"
#include "ops/declared_ops.h"

namespace plateau::core {
namespace {

Account AttributeAccount() { return {Budget::Process(), Use::kCallerTensors}; }

const Node& Existing(const Graph& graph, int32_t id) {
  if (id < 0 || id >= graph.size()) throw InvalidArgument("the graph has no node numbered {}", id);
  return graph.node(id);
}

void CheckGroups(const Op& op, std::span<const int> group_sizes) {
  const std::vector<OpSignature::Argument>& arguments = op.parsed.inputs();
  if (group_sizes.size() != arguments.size())
    throw InvalidArgument("expected {} inputs, got {}", arguments.size(), group_sizes.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (group_sizes[i] != 1 && !IsList(op, arguments[i]))
      throw InvalidArgument("input '{}': expected one tensor, got a list of {}", arguments[i].name, group_sizes[i]);
  }
}

}  // namespace

AttrValue TensorAttribute(const Tensor& tensor) {
  const std::shared_ptr<const Blob> blob = Blob::Copy(AttributeAccount(), EncodeTensor(tensor));
  return TensorAttr{blob, blob->bytes(), tensor.dtype(), PartialShape(tensor.shape())};
}

AttrValue ParseAttribute(std::string_view attr_value_proto) {
  const std::shared_ptr<const Blob> blob = Blob::Copy(AttributeAccount(), attr_value_proto);
  return ParseAttrValue(blob, blob->bytes());
}

NodeBuilder::NodeBuilder(std::shared_ptr<SharedGraph> graph, std::string op, std::string name)
    : graph_(std::move(graph)), node_{.name = std::move(name), .op = std::move(op), .is_built = true} {}

void NodeBuilder::AddInputList(std::span<const Endpoint> tensors) {
  for (const Endpoint tensor : tensors) node_.inputs.push_back({tensor.node, tensor.output});
  group_sizes_.push_back(static_cast<int>(tensors.size()));
}

void NodeBuilder::Complete(const Graph& graph) {
  if (node_.name.starts_with('^') || TensorId(node_.name).node != node_.name)
    throw InvalidArgument("the name would be taken for that of an output or a control input");
  std::vector<PortType> inputs;
  for (const Edge& edge : node_.inputs) {
    Existing(graph, edge.node);
    inputs.push_back(TypeOf(graph, {edge.node, edge.output}));
  }
  for (const int32_t control : node_.control_inputs) Existing(graph, control);
  std::vector<std::string> classes;
  for (const int32_t id : colocated_) classes.push_back("loc:@" + Existing(graph, id).name);
  if (!classes.empty()) node_.attrs.Set("_class", std::move(classes));

  if (graph.HasFunction(node_.op))
    return CheckInputs(ArgumentTypes(graph.ParseFunction(node_.op).arguments, &node_.attrs), inputs);
  const Op* declared = FindDeclaredOp(node_.op);
  const Op& op = declared != nullptr ? *declared : FindPublicOp(node_.op);
  CheckGroups(op, group_sizes_);
  InferAttrs(op, inputs, group_sizes_, IfSet::kKeep, node_.attrs);
  CheckAttrs(op, node_.attrs);
  CheckInputs(op.parsed.InputTypes(node_.attrs), inputs);
  // A placeholder gets its value only when a function that holds the node is called.
  const auto is_placeholder = [](const AttrMap::Entry& entry) {
    return std::holds_alternative<PlaceholderAttr>(entry.second);
  };
  if (std::ranges::none_of(node_.attrs.entries(), is_placeholder)) op.parsed.OutputTypes(node_.attrs);
  for (const auto& [name, value] : op.parsed.defaults().entries()) {
    if (node_.attrs.Find(name) == nullptr && !std::holds_alternative<std::monostate>(value))
      node_.attrs.Set(name, value);
  }
}

int32_t NodeBuilder::Finish() {
  return graph_->Grow([&](const Graph& present, const Account& account) {
    try {
      Complete(present);
    } catch (Error& error) {
      error.Prepend(fmt::format("node '{}' ({})", node_.name, node_.op));
      if (error.code() == Code::kNotFound || error.code() == Code::kOutOfRange)
        throw InvalidArgument("{}", error.message());
      throw;
    }
    return AddNode(present, node_, account);
  });
}

}  // namespace plateau::core
