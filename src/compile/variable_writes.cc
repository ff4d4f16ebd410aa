#include "compile/variable_writes.h"

#include <algorithm>

namespace plateau::core {
namespace {

bool HasHiddenEffects(const IrNode& node) {
  if (node.op->name.starts_with("Stateless")) return false;  // The model's word for its branches and loops.
  if (node.op->name.starts_with("_Xla")) return node.attrs->Find("_has_effects") != nullptr;
  if (node.op->name.starts_with("Iterator")) return true;  // A pipeline's functions were given their captures earlier.
  return std::ranges::any_of(node.attrs->entries(), [](const AttrMap::Entry& entry) {
    return std::holds_alternative<FunctionAttr>(entry.second) ||
           std::holds_alternative<std::vector<FunctionAttr>>(entry.second);
  });
}

}  // namespace

bool MayWriteVariables(const IrNode& node) {
  if (node.op == nullptr || node.Has(kReadsVariable)) return false;
  const auto is_handle = [](Value input) { return input.type().dtype == DType::kResource; };
  return node.body != nullptr || HasHiddenEffects(node) || std::ranges::any_of(node.inputs, is_handle);
}

VariableWrites::VariableWrites(const IrGraph& graph) {
  for (const IrNode* node : graph.nodes) {
    if (node->is_constant()) continue;
    has_hidden_effects_ |= HasHiddenEffects(*node);
    for (size_t i = node->Has(kReadsVariable) ? 1 : 0; i < node->inputs.size(); ++i) {
      const Value input = node->inputs[i];
      if (input.type().dtype != DType::kResource || !handles_.insert(input).second) continue;
      if (input.node->Has(kOpensResource)) names_.insert(input.node->Attributes().ResourceName());
    }
  }
}

bool VariableWrites::IsWritten(Value handle) const {
  return handles_.contains(handle) ||
         (handle.node->Has(kOpensResource) && names_.contains(handle.node->Attributes().ResourceName()));
}

}  // namespace plateau::core
