#include "compile/deadness.h"

#include <algorithm>

namespace plateau::core {

void UpdateDeadness(IrNode& node) {
  const auto may_be_dead = [](Value value) { return value.node->may_be_dead; };
  if (node.Has(kAcceptsDead)) {
    node.guards.clear();
    node.may_be_dead = !node.inputs.empty() && std::ranges::all_of(node.inputs, may_be_dead);
    return;
  }
  if (!node.guards.empty()) {
    std::vector<Value> inputs = node.inputs;
    std::ranges::sort(inputs);
    std::erase_if(node.guards,
                  [&](Value guard) { return !may_be_dead(guard) || std::ranges::binary_search(inputs, guard); });
    std::ranges::sort(node.guards, {}, [](Value guard) { return std::pair(guard.node->id, guard.index); });
    node.guards.erase(std::unique(node.guards.begin(), node.guards.end()), node.guards.end());
  }
  node.may_be_dead = node.Has(kMakesDead) || !node.guards.empty() || std::ranges::any_of(node.inputs, may_be_dead);
}

void AppendConditions(const IrNode& node, std::vector<Value>& conditions) {
  conditions.insert(conditions.end(), node.guards.begin(), node.guards.end());
  for (const Value input : node.inputs) {
    if (input.node->may_be_dead) conditions.push_back(input);
  }
}

std::vector<Value> FewConditions(IrArena& arena, const IrNode& node, std::vector<IrNode*>& nodes) {
  constexpr size_t kFew = 8;
  std::vector<Value> conditions;
  AppendConditions(node, conditions);
  if (conditions.size() <= kFew) return conditions;
  IrNode& token = *nodes.emplace_back(arena.NewOp(node.name, "_Token", {}));
  token.guards = std::move(conditions);
  UpdateDeadness(token);
  return {token.output()};
}

}  // namespace plateau::core
