#include "session/node_view.h"

#include <algorithm>

#include "compile/node_facts.h"
#include "graph/attr_proto.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "graph/walk.h"
#include "ops/registry.h"
#include "session/impl/graph_facts.h"
#include "session/session.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

const OpSignature& SignatureOf(const Node& node) {
  const Op* op = FindOp(node.op);
  if (op == nullptr) throw Unimplemented("the op {} is not supported", node.op);
  return op->parsed;
}

}  // namespace

std::vector<NodeView::Port> NodeView::Outputs() const {
  std::vector<Port> ports;
  if (const std::optional<std::vector<PortType>> types = OutputTypes(*graph_, node_)) {
    for (const PortType type : *types) ports.push_back({type.dtype, type.is_ref});
    return ports;
  }
  const auto* shapes = node_.attrs.FindAs<std::vector<PartialShape>>("_output_shapes");
  size_t count = shapes == nullptr ? 0 : shapes->size();
  for (const GraphFacts::Reader& reader : shared_.facts().ReadersOf(*graph_, id_))
    count = std::max<size_t>(count, reader.output + int64_t{1});
  ports.resize(std::min<size_t>(count, UINT16_MAX));
  return ports;
}

NodeView::Port NodeView::InputAt(int index) const {
  if (const Op* op = FindOp(node_.op)) {
    const PortType type = op->parsed.InputTypes(node_.attrs).at(index);
    return {type.dtype, type.is_ref};
  }
  const Edge& edge = node_.inputs.at(index);
  return {NodeView(shared_, edge.node).Outputs().at(edge.output).dtype};
}

Endpoint NodeView::ExistingOutput(int index) const {
  if (index < 0 || index >= std::ssize(Outputs()))
    throw OutOfRange("node '{}' ({}) has no output {}", node_.name, node_.op, index);
  return {id_, index};
}

PartialShape NodeView::OutputShape(int index) const {
  // Of an op that Plateau lacks, even the number of outputs may be unknown.
  if (!OutputTypes(*graph_, node_) && index >= std::ssize(Outputs())) return {};
  return shared_.facts().KnownOf(*graph_, ExistingOutput(index)).shape;
}

void NodeView::RefineOutputShape(int index, const PartialShape& shape) const {
  shared_.facts().RefineShape(*graph_, ExistingOutput(index), shape);
}

std::optional<Tensor> NodeView::ConstantOutput(int index) const {
  const Endpoint fetch = ExistingOutput(index);
  if (const Tensor known = shared_.facts().KnownOf(*graph_, fetch).value; known.has_value())
    return Copy({shared_.budget(), Use::kCallerTensors}, known);
  for (const int32_t id : NodesNeeded(*graph_, {&id_, 1}, {})) {
    const Op* op = FindOp(graph_->node(id).op);
    if (op == nullptr || op->Has(kStateful) || op->name == "PlaceholderWithDefault") return std::nullopt;
  }
  Tensor value;
  Session(std::make_shared<SharedGraph>(graph_, shared_.budget()), {}).Run({{}, {&fetch, 1}, {}}, {}, {&value, 1});
  return value;
}

int NodeView::InputListLength(std::string_view name) const {
  if (graph_->HasFunction(node_.op)) return 1;  // A function's arguments are never lists.
  return SignatureOf(node_).InputRange(name, node_.attrs).count;
}

int NodeView::OutputListLength(std::string_view name) const {
  if (graph_->HasFunction(node_.op)) return 1;
  return SignatureOf(node_).OutputRange(name, node_.attrs).count;
}

std::vector<NodeView::Input> NodeView::Consumers(int output) const {
  std::vector<Input> consumers;
  for (const GraphFacts::Reader& reader : shared_.facts().ReadersOf(*graph_, id_)) {
    if (reader.output == output) consumers.push_back({reader.node, reader.input});
  }
  return consumers;
}

std::vector<int32_t> NodeView::ControlFollowers() const {
  std::vector<int32_t> followers;
  for (const Input& reader : Consumers(GraphFacts::Reader::kControl)) {
    if (followers.empty() || followers.back() != reader.node) followers.push_back(reader.node);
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
  return EncodeAttrValue(value);
}

std::string NodeView::ToNodeDef() const { return SerializeNodeDef(*graph_, id_); }

}  // namespace plateau::core
