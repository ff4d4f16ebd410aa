#include <optional>

#include "compile/deadness.h"
#include "compile/passes.h"

namespace plateau::core {
namespace {

// In TensorFlow the "variable/read" identity shares the variable's memory, so its consumers see the writes that come
// before them, not those that came before it. Graphs rely on that.
bool SharesItsVariable(const IrNode& node) {
  return node.Is("Identity") && !node.had_controls && !node.required && node.inputs[0].type().is_ref &&
         node.inputs[0].node->Has(kOpensResource);
}

IrNode* NewRead(IrArena& arena, Value ref) {
  AttrMap attrs;
  attrs.Set("dtype", ref.type().dtype);
  return arena.NewOp(ref.node->name, "ReadVariableOp", {ref}, std::move(attrs));
}

void MakeRefsHandles(IrNode& node) {
  for (PortType& type : node.output_types) {
    if (type.is_ref) type = {DType::kResource};
  }
}

}  // namespace

void LowerRefs(IrGraph& graph) {
  std::vector<IrNode*> lowered;
  const auto read = [&](Value ref, const std::vector<Value>& conditions) {
    IrNode* node = lowered.emplace_back(NewRead(graph.arena, ref));
    node->guards = conditions;
    UpdateDeadness(*node);
    return node->output();
  };
  for (IrNode* node : graph.nodes) {
    if (SharesItsVariable(*node)) node->BecomeIdentity(node->inputs[0], node->inputs[0].type());
    std::optional<std::vector<Value>> conditions;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (!node->inputs[i].type().is_ref || node->input_types[i].is_ref) continue;
      // A variable without a value must not fail a branch that is not taken.
      if (!conditions)
        conditions = node->Has(kAcceptsDead) ? std::vector<Value>() : FewConditions(graph.arena, *node, lowered);
      node->inputs[i] = read(node->inputs[i], *conditions);
    }
    lowered.push_back(node);
  }
  for (Value& result : graph.results) {
    if (result.type().is_ref && !graph.is_loop_body) result = read(result, {});
  }
  graph.nodes = std::move(lowered);
  for (IrNode* node : graph.arguments) MakeRefsHandles(*node);
  for (IrNode* node : graph.nodes) MakeRefsHandles(*node);
}

}  // namespace plateau::core
