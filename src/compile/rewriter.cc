#include "compile/rewriter.h"

#include "compile/deadness.h"
#include "compile/passes.h"

namespace plateau::core {

int DeclaredRank(const IrNode& node) {
  const IrNode* source = &node;
  if (node.Is("Cast") || node.Is("_RoundToFloat16") || node.Is("_RoundToBFloat16")) source = node.inputs[0].node;
  const IrNode& weights = *source;
  if (weights.is_constant()) return weights.constant.rank();
  if (weights.Is("Const")) return weights.Attributes().Constant("value").shape.rank();
  if (weights.Is("Reshape") && weights.inputs[1].node->constant.rank() == 1)
    return static_cast<int>(std::min<int64_t>(weights.inputs[1].node->constant.size(), kMaxRank));
  if (!weights.Is("ReadVariableOp")) return -1;
  const auto* shape = weights.inputs[0].node->attrs->FindAs<PartialShape>("shape");
  return shape == nullptr ? -1 : shape->rank();
}

Rewriter::Facts::Facts(const IrGraph& graph) : writes(graph) {
  for (IrNode* node : graph.nodes) {
    for (const Value input : node->inputs) readers[input.node].push_back(node);
    for (const Value guard : node->guards) readers[guard.node].push_back(nullptr);
  }
  for (const Value result : graph.results) readers[result.node].push_back(nullptr);
}

IrNode* Rewriter::SoleReader(const IrNode& node) {
  const std::vector<IrNode*>& readers = Readers(node);
  if (readers.size() != 1 || readers[0] == nullptr || node.required) return nullptr;
  return node.guards.empty() && readers[0]->guards.empty() ? readers[0] : nullptr;
}

std::optional<Value> Rewriter::Packed(Value weights, Packing packing) {
  const IrNode& source = *weights.node;
  if (source.Is("_XlaPacked") && packing == Packing::kLastAxis) return source.inputs[1];
  if (source.Is("_UnpackMatrix") && packing == Packing::kLastAxis) return source.inputs[0];
  const bool from_variable = source.Is("ReadVariableOp");
  if (from_variable ? facts().writes.IsWritten(source.inputs[0]) : !source.invariant) return std::nullopt;
  Value& packed = packed_[{weights, packing}];
  if (packed.node != nullptr) return packed;

  AttrMap attrs;
  attrs.Set("packing", static_cast<int64_t>(packing));
  IrNode* node = from_variable ? graph_.arena.NewOp(source.name, "_ReadPackedVariable", source.inputs, std::move(attrs))
                               : graph_.arena.NewOp(source.name, "_PackMatrix", {weights}, std::move(attrs));
  node->guards = source.guards;
  node->invariant = source.invariant;
  UpdateDeadness(*node);
  inserted_after_[&source].push_back(node);  // A read keeps its place among the writes.
  return packed = node->output();
}

void Rewriter::Replace(IrNode& last, std::string name, std::string_view op, std::vector<Value> inputs, AttrMap attrs) {
  facts();  // While they are still those of the old graph.
  IrNode& fused = *graph_.arena.NewOp(std::move(name), op, std::move(inputs), std::move(attrs));
  last.name = std::move(fused.name);
  last.op = fused.op;
  last.attrs = fused.attrs;
  last.inputs = std::move(fused.inputs);
  last.input_types = std::move(fused.input_types);
}

void Rewriter::Finish() {
  if (!facts_ && packed_.empty()) return;
  for (IrNode* node : std::exchange(graph_.nodes, {})) {
    graph_.nodes.push_back(node);
    for (IrNode* inserted : inserted_after_[node]) graph_.nodes.push_back(inserted);
  }
  RemoveUnused(graph_);
}

}  // namespace plateau::core
