#include <optional>

#include "compile/deadness.h"
#include "compile/passes.h"
#include "compile/topological_sort.h"

namespace plateau::core {
namespace {

// Opening a resource or reading a variable has no effect, though TensorFlow 2 lists each read among a function's.
void Require(IrNode& node) { node.required |= !node.Has(kOpensResource) && !node.Has(kReadsVariable); }

// What must be live for the nodes that `control` controls to run.
std::vector<Value> GuardsFor(IrNode& control, IrGraph& graph) {
  // A Switch that ran has a dead output, yet its control edges are live.
  if (control.output_types.empty() || control.Has(kMakesDead)) return FewConditions(graph.arena, control, graph.nodes);
  return {control.output()};
}

}  // namespace

void Order(IrGraph& graph) {
  const std::vector<IrNode*> sorted = SortTopologically(graph);
  graph.nodes.clear();
  NodeTable<std::optional<std::vector<Value>>> guards_for;
  for (IrNode* target : graph.targets) Require(*target);
  for (IrNode* node : sorted) {
    if (node->Has(kStateful)) Require(*node);
    for (IrNode* control : std::exchange(node->controls, {})) {
      Require(*control);
      node->had_controls = true;
      if (!control->may_be_dead) continue;
      std::optional<std::vector<Value>>& guards = guards_for[control];
      if (!guards) guards = GuardsFor(*control, graph);
      node->guards.insert(node->guards.end(), guards->begin(), guards->end());
    }
    UpdateDeadness(*node);
    graph.nodes.push_back(node);
  }
}

}  // namespace plateau::core
