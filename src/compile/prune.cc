#include "compile/passes.h"

namespace plateau::core {
namespace {

void CheckInput(const IrNode& node, size_t i) {
  const Value input = node.inputs[i];
  const PortType expected = node.input_types[i];
  PortType& given = input.node->output_types[input.index];
  if (expected.dtype == DType::kInvalid) return;
  // The output of an op that Plateau lacks can still be fed, and then its consumers tell its dtype.
  if (given.dtype == DType::kInvalid) given.dtype = expected.dtype;
  if (input.node->Is("_Missing") || (given.dtype == expected.dtype && (given.is_ref || !expected.is_ref))) return;
  throw InvalidArgument("node '{}' ({}): input {}: expected {}{}, got {} from '{}'", node.name, node.op->name, i,
                        expected.is_ref ? "a variable of " : "", expected.dtype, given.dtype, input.node->name);
}

}  // namespace

void PruneAndCheck(IrGraph& graph) {
  NodeTable<bool> needed;
  std::vector<IrNode*> pending;
  const auto need = [&](IrNode* node) {
    if (!std::exchange(needed[node], true)) pending.push_back(node);
  };
  for (const Value result : graph.results) need(result.node);
  for (IrNode* target : graph.targets) need(target);
  while (!pending.empty()) {
    const IrNode* node = pending.back();
    pending.pop_back();
    for (const Value input : node->inputs) need(input.node);
    for (IrNode* control : node->controls) need(control);
  }
  std::erase_if(graph.nodes, [&](const IrNode* node) { return !needed[node]; });
  for (const IrNode* node : graph.nodes) {
    for (size_t i = 0; i < node->inputs.size(); ++i) CheckInput(*node, i);
  }
}

void RemoveUnused(IrGraph& graph) {
  NodeTable<bool> used;
  bool effects_follow = false;
  for (const Value result : graph.results) used[result.node] = true;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    IrNode* node = graph.nodes[i];
    // A frozen graph has control edges from its weights. A pure node that runs anyway need not be required, and can
    // then be fused into a later one. But if it fails, it has to do so before any effect.
    const bool runs_in_time = used[node] && !effects_follow && !node->Has(kStateful);
    if (runs_in_time || node->is_constant() || node->Is("Const")) node->required = false;
    effects_follow |= node->required && node->Has(kStateful);
    used[node] |= node->required;
    if (!used[node]) continue;
    for (const Value input : node->inputs) used[input.node] = true;
    for (const Value guard : node->guards) used[guard.node] = true;
  }
  std::erase_if(graph.nodes, [&](const IrNode* node) { return !used[node]; });
}

}  // namespace plateau::core
