#include "session/node_view.h"

#include <algorithm>

#include "compile/node_facts.h"
#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "ops/registry.h"

namespace plateau::core {
namespace {

const OpSignature& SignatureOf(const Node& node) {
  const Op* op = FindOp(node.op);
  if (op == nullptr) throw Unimplemented("the op {} is not supported", node.op);
  return op->parsed;
}

// Writes an op's default as an AttrValue, whose fields have the same numbers as those of its list.
struct DefaultEncoder {
  enum Field : uint32_t { kList = 1, kText, kInt, kFloat, kBool, kType, kShape };

  void operator()(const std::string& text) const { out.Bytes(kText, text); }
  void operator()(int64_t value) const { out.Int(kInt, value); }
  void operator()(float value) const { out.Fixed(kFloat, value); }
  void operator()(bool value) const { out.Int(kBool, value); }
  void operator()(DType dtype) const { out.Int(kType, static_cast<int>(dtype)); }
  void operator()(const PartialShape& shape) const { out.Bytes(kShape, EncodeShape(shape)); }
  void operator()(EmptyListAttr) const { out.Bytes(kList, ""); }
  template <class T>
  void operator()(const std::vector<T>& list) const {
    ProtoWriter items;
    for (const T& item : list) DefaultEncoder{items}(item);
    out.Bytes(kList, items.bytes());
  }
  template <class T>
  void operator()(const T&) const {}  // No default is a tensor or a function.

  ProtoWriter& out;
};

}  // namespace

NodeView::NodeView(std::shared_ptr<const Graph> graph, int32_t id)
    : node_(graph->node(id)), graph_(std::move(graph)), id_(id) {}

std::vector<NodeView::Port> NodeView::Outputs() const {
  std::vector<Port> ports;
  if (const std::optional<std::vector<PortType>> types = OutputTypes(*graph_, node_)) {
    for (const PortType type : *types) ports.push_back({type.dtype, type.is_ref});
    return ports;
  }
  const auto* shapes = node_.attrs.FindAs<std::vector<PartialShape>>("_output_shapes");
  size_t count = shapes == nullptr ? 0 : shapes->size();
  for (int32_t id = 0; id < graph_->size(); ++id) {
    for (const Edge& edge : graph_->node(id).inputs) {
      if (edge.node == id_) count = std::max(count, size_t{1} + edge.output);
    }
  }
  ports.resize(std::min<size_t>(count, UINT16_MAX));
  return ports;
}

NodeView::Port NodeView::InputAt(int index) const {
  if (const Op* op = FindOp(node_.op)) {
    const PortType type = op->parsed.InputTypes(node_.attrs).at(index);
    return {type.dtype, type.is_ref};
  }
  const Edge& edge = node_.inputs.at(index);
  return {NodeView(graph_, edge.node).Outputs().at(edge.output).dtype};
}

PartialShape NodeView::OutputShape(int index) const { return DeclaredShape(*graph_, {id_, index}); }

int NodeView::InputListLength(std::string_view name) const {
  return SignatureOf(node_).InputRange(name, node_.attrs).count;
}

int NodeView::OutputListLength(std::string_view name) const {
  return SignatureOf(node_).OutputRange(name, node_.attrs).count;
}

std::vector<NodeView::Input> NodeView::Consumers(int output) const {
  std::vector<Input> consumers;
  for (int32_t id = 0; id < graph_->size(); ++id) {
    const std::vector<Edge>& inputs = graph_->node(id).inputs;
    for (int32_t i = 0; i < std::ssize(inputs); ++i) {
      if (inputs[i].node == id_ && inputs[i].output == output) consumers.push_back({id, i});
    }
  }
  return consumers;
}

std::vector<int32_t> NodeView::ControlFollowers() const {
  std::vector<int32_t> followers;
  for (int32_t id = 0; id < graph_->size(); ++id) {
    if (std::ranges::count(graph_->node(id).control_inputs, id_) > 0) followers.push_back(id);
  }
  return followers;
}

std::vector<std::string_view> NodeView::AttrNames() const {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : node_.attrs.entries()) names.emplace_back(name);
  if (const Op* op = FindOp(node_.op)) {
    for (const auto& [name, value] : op->parsed.defaults().entries()) {
      if (node_.attrs.Find(name) == nullptr) names.emplace_back(name);
    }
  }
  return names;
}

const AttrValue& NodeView::Attr(std::string_view name) const {
  const Op* op = FindOp(node_.op);
  const AttrValue* value = op != nullptr ? op->parsed.Find(name, node_.attrs) : node_.attrs.Find(name);
  if (value == nullptr) throw InvalidArgument("the operation '{}' has no attribute '{}'", node_.name, name);
  return *value;
}

std::string NodeView::AttrProto(std::string_view name) const {
  const AttrValue& value = Attr(name);
  for (ProtoReader field(node_.proto); field.Next(kNodeAttr);) {
    if (const MapEntry entry(field.Bytes()); entry.key == name) return std::string(entry.value);
  }
  ProtoWriter writer;
  std::visit(DefaultEncoder{writer}, value);
  return writer.Take();
}

std::string NodeView::ToNodeDef() const { return SerializeNodeDef(*graph_, id_); }

}  // namespace plateau::core
