#include "compile/ir.h"

#include <algorithm>

namespace plateau::core {
namespace {

const Op& RegisteredOp(std::string_view name) {
  const Op* op = FindOp(name);
  if (op == nullptr) throw Internal("the compiler needs the op {}", name);
  return *op;
}

const AttrMap& NoAttrs() {
  static const AttrMap& attrs = *new AttrMap();
  return attrs;
}

}  // namespace

std::optional<float> Value::AsScalar() const {
  if (node->constant.dtype() != DType::kFloat32 || node->constant.rank() != 0) return std::nullopt;
  return node->constant.Values<float>()[0];
}

bool IrNode::IsAmong(std::span<const std::string_view> op_names) const {
  return op != nullptr && std::ranges::find(op_names, op->name) != op_names.end();
}

void IrNode::BecomeIdentity(Value value, PortType type) {
  static const Op& identity = RegisteredOp("Identity");
  kind = Kind::kOp;
  op = &identity;
  attrs = &NoAttrs();
  inputs = {value};
  input_types = output_types = {type};
}

IrArena::IrArena() = default;
IrArena::~IrArena() = default;

IrNode* IrArena::NewNode(std::string name, IrNode::Kind kind) {
  IrNode& node = nodes_.emplace_back();
  node.id = static_cast<int>(nodes_.size()) - 1;
  node.kind = kind;
  node.name = std::move(name);
  node.attrs = &NoAttrs();
  return &node;
}

IrNode* IrArena::NewArgument(std::string name, PortType type) {
  IrNode* node = NewNode(std::move(name), IrNode::Kind::kArgument);
  node->output_types = {type};
  return node;
}

IrNode* IrArena::NewConstant(std::string name, DType dtype, Tensor value) {
  IrNode* node = NewNode(std::move(name), IrNode::Kind::kConstant);
  node->output_types = {{dtype}};
  node->may_be_dead = !value.has_value();
  node->invariant = value.has_value();
  node->constant = std::move(value);
  return node;
}

IrNode* IrArena::NewIdentity(std::string name, Value value, PortType type) {
  IrNode* node = NewNode(std::move(name));
  node->BecomeIdentity(value, type);
  return node;
}

IrNode* IrArena::NewOp(std::string name, std::string_view op, std::vector<Value> inputs, AttrMap attrs) {
  IrNode* node = NewNode(std::move(name));
  node->op = &RegisteredOp(op);
  node->attrs = Hold(std::move(attrs));
  node->inputs = std::move(inputs);
  node->input_types = node->op->parsed.InputTypes(*node->attrs);
  node->output_types = node->op->parsed.OutputTypes(*node->attrs);
  return node;
}

}  // namespace plateau::core
