// Keras, JAX and BERT each spell x * P(X < x) in their own way, with Erf or Erfc and with the factors in any order.
#include <cmath>
#include <numbers>

#include "compile/passes.h"
#include "compile/rewriter.h"

namespace plateau::core {
namespace {

// A tree of a few products and negations, as a number and the other factors.
struct Factors {
  explicit Factors(Value value) { Add(value, 3); }

  void Add(Value value, int depth) {
    const IrNode& node = *value.node;
    if (const std::optional<float> scalar = value.AsScalar()) {
      number *= *scalar;
    } else if (depth > 0 && (node.Is("Mul") || node.Is("Neg")) && node.guards.empty()) {
      if (node.Is("Neg")) number = -number;
      for (const Value input : node.inputs) Add(input, depth - 1);
    } else {
      others.push_back(value);
    }
  }

  bool Has(double expected, size_t count) const { return std::abs(number - expected) < 1e-7 && others.size() == count; }

  double number = 1;
  std::vector<Value> others;
};

bool IsMultipleOf(Value value, double number, Value x) {
  const Factors factors(value);
  return factors.Has(number, 1) && factors.others[0] == x;
}

// erfc(-x / sqrt(2)), or 1 + erf(x / sqrt(2)).
bool IsTwiceNormalDistribution(const IrNode& node, Value x) {
  constexpr double kScale = 1 / std::numbers::sqrt2;
  if (!node.guards.empty()) return false;
  if (node.Is("Erfc")) return IsMultipleOf(node.inputs[0], -kScale, x);
  if (!node.Is("AddV2") && !node.Is("Add")) return false;
  const int one = node.inputs[0].AsScalar() == 1.0f ? 0 : 1;
  const IrNode& erf = *node.inputs[1 - one].node;
  return node.inputs[one].AsScalar() == 1.0f && erf.Is("Erf") && erf.guards.empty() &&
         IsMultipleOf(erf.inputs[0], kScale, x);
}

}  // namespace

void FindGelu(IrGraph& graph) {
  Rewriter rewriter(graph);
  for (IrNode* node : graph.nodes) {
    if (!node->Is("Mul") || node->output_types[0].dtype != DType::kFloat32) continue;
    const Factors factors(node->output());
    for (int i = 0; i < 2 && factors.Has(0.5, 2); ++i) {
      if (IsTwiceNormalDistribution(*factors.others[i].node, factors.others[1 - i]))
        rewriter.Replace(*node, node->name, "_Gelu", {factors.others[1 - i]}, {});
    }
  }
  rewriter.Finish();
}

}  // namespace plateau::core
