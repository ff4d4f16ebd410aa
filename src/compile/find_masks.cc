// Keras looks up its mask token like any other key, and then discards the result:
//
//   ids = Select(Equal(keys, mask), mask_id, LookupTableFind(table, keys, default))
#include <algorithm>
#include <optional>

#include "compile/node_facts.h"
#include "compile/passes.h"

namespace plateau::core {
namespace {

bool IsLookup(const IrNode* node) { return node->Is("LookupTableFindV2") || node->Is("LookupTableFind"); }

// Sees through identities, which only the optimiser removes.
class MaskFinder {
 public:
  explicit MaskFinder(const IrGraph& graph) {
    for (const IrNode* node : graph.nodes) {
      for (const Value input : node->inputs) {
        if (node->Has(kForwardsInputs)) {
          forwarded_[node].push_back(Origin(input));
        } else {
          readers_[Origin(input).node].push_back(node);
        }
      }
    }
    for (const Value result : graph.results) readers_[Origin(result).node].push_back(nullptr);
  }

  // What the keys are compared with, if nothing uses the lookup's result where they are equal.
  std::optional<Value> MaskOf(IrNode& lookup) {
    const std::vector<const IrNode*>& readers = readers_[&lookup];
    const IrNode* select = readers.size() == 1 ? readers[0] : nullptr;
    if (select == nullptr || (!select->Is("SelectV2") && !select->Is("Select"))) return std::nullopt;
    const IrNode& test = *Origin(select->inputs[0]).node;
    if (!test.Is("Equal") && !test.Is("NotEqual")) return std::nullopt;
    if (Origin(select->inputs[test.Is("Equal") ? 2 : 1]) != lookup.output()) return std::nullopt;
    const Value keys = Origin(lookup.inputs[1]), left = Origin(test.inputs[0]), right = Origin(test.inputs[1]);
    if ((left == keys) == (right == keys)) return std::nullopt;
    return left == keys ? right : left;
  }

 private:
  Value Origin(Value value) {
    const std::vector<Value>& forwarded = forwarded_[value.node];
    return value.index < std::ssize(forwarded) ? forwarded[value.index] : value;
  }

  NodeTable<std::vector<Value>> forwarded_;
  NodeTable<std::vector<const IrNode*>> readers_;  // Null stands for a result.
};

bool IsSmallConst(const IrNode& node) {
  const auto* value = node.Is("Const") ? node.attrs->FindAs<TensorAttr>("value") : nullptr;
  return value != nullptr && IsSmall(*value);
}

}  // namespace

void FindMasks(IrGraph& graph) {
  if (std::ranges::none_of(graph.nodes, IsLookup)) return;
  MaskFinder finder(graph);
  for (IrNode* node : std::exchange(graph.nodes, {})) {
    std::optional<Value> mask = IsLookup(node) ? finder.MaskOf(*node) : std::nullopt;
    if (mask && IsSmallConst(*mask->node)) {
      // The original may come later in the order, or be dead where the lookup is not.
      mask = graph.nodes.emplace_back(graph.arena.NewOp(mask->node->name, "Const", {}, *mask->node->attrs))->output();
    } else if (mask && (mask->node->kind != IrNode::Kind::kArgument || mask->node->may_be_dead)) {
      mask.reset();
    }
    if (mask) {
      node->inputs.push_back(*mask);
      node->input_types.push_back(mask->type());
    }
    graph.nodes.push_back(node);
  }
}

}  // namespace plateau::core
