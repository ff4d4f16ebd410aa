#include <algorithm>

#include "compile/passes.h"
#include "compile/variable_writes.h"

namespace plateau::core {
namespace {

bool IsInvariant(const IrNode& node, const VariableWrites& writes) {
  if (node.may_be_dead || node.required || node.output_types.empty()) return false;
  if (!std::ranges::all_of(node.inputs, [](Value input) { return input.node->invariant; })) return false;
  if (node.Has(kOpensResource)) return node.inputs.empty();
  if (node.Has(kReadsVariable)) return writes.IsFixed(node.inputs[0]);
  if (node.Is("_PackMatrix")) return true;
  // Lists and the like are changed in place by whoever holds them alone, which sharing one would prevent.
  const auto is_handle = [](const PortType& type) { return IsHandle(type.dtype); };
  return !node.Has(kStateful) && std::ranges::none_of(node.output_types, is_handle);
}

}  // namespace

void MarkInvariants(IrGraph& graph) {
  const VariableWrites writes(graph);
  for (IrNode* node : graph.nodes) {
    if (!node->is_constant()) node->invariant = IsInvariant(*node, writes);
  }
}

}  // namespace plateau::core
