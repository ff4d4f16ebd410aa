#include "compile/epilogue_chain.h"

#include <algorithm>

namespace plateau::core {
namespace {

constexpr std::string_view kActivations[] = {"Relu",    "Relu6", "LeakyRelu", "Elu",  "Selu",
                                             "Sigmoid", "Tanh",  "Softplus",  "_Gelu"};

bool IsScalarOne(Value value) { return value.AsScalar() == 1.0f; }

}  // namespace

bool IsChannelsLast(const IrNode& node) { return node.Attributes().Text("data_format") == "NHWC"; }

void EpilogueChain::Fuse(std::string_view op, AttrMap attrs, std::optional<Value> last_input) {
  const bool has_four_axes = op != "_Dense" && last_ == &first_;  // Not after a Squeeze.
  AbsorbBias();
  if (has_four_axes) AbsorbBatchNorm(attrs);
  AbsorbArithmetic();
  AbsorbBias();  // A recurrent cell adds it to the sum of its two products.
  AbsorbActivation(attrs);
  attrs.Set("N", std::ssize(inputs_) - 2);
  attrs.Set("terms", std::move(terms_));
  if (last_input) inputs_.push_back(*last_input);
  last_->output_types.resize(1);
  rewriter_.Replace(*last_, first_.name, op, std::move(inputs_), std::move(attrs));
}

bool EpilogueChain::AbsorbSqueezeOfHeight() {
  IrNode* next = Next();
  if (next == nullptr || !next->Is("Squeeze")) return false;
  const std::vector<int64_t>& axes = next->Attributes().Ints("squeeze_dims");
  if (axes.size() != 1 || (axes[0] != 1 && axes[0] != -3)) return false;
  Absorb(*next);
  return true;
}

std::optional<Value> EpilogueChain::AbsorbReshape() {
  IrNode* next = Next();
  if (next == nullptr || !next->Is("Reshape") || next->inputs[1].type().dtype != DType::kInt32) return std::nullopt;
  const IrNode* sum = rewriter_.SoleReader(*next);
  if (sum == nullptr || !(sum->Is("BiasAdd") || sum->Is("AddV2"))) return std::nullopt;
  Absorb(*next);
  return next->inputs[1];
}

IrNode* EpilogueChain::Next() const {
  IrNode* next = rewriter_.SoleReader(*last_);
  return next != nullptr && next->op != nullptr && !absorbed_[next] ? next : nullptr;
}

void EpilogueChain::Absorb(IrNode& node) {
  absorbed_[&node] = true;
  last_ = &node;
}

void EpilogueChain::AbsorbTerm(IrNode& node, std::string name) {
  for (const Value input : node.inputs) {
    if (input.node != last_) inputs_.push_back(input);
  }
  terms_.push_back(std::move(name));
  Absorb(node);
}

void EpilogueChain::AbsorbBias() {
  IrNode* next = Next();
  if (next != nullptr && next->Is("BiasAdd") && next->inputs[0].node == last_ && IsChannelsLast(*next))
    AbsorbTerm(*next, "BiasAdd");
}

void EpilogueChain::AbsorbBatchNorm(AttrMap& attrs) {
  IrNode* next = Next();
  if (next == nullptr ||
      !(next->Is("FusedBatchNorm") || next->Is("FusedBatchNormV2") || next->Is("FusedBatchNormV3")) ||
      next->inputs[0].node != last_ || !IsChannelsLast(*next) || next->Attributes().Bool("is_training")) {
    return;
  }
  const auto is_statistic = [&](Value input) { return input.node == next && input.index > 0; };
  for (const IrNode* reader : rewriter_.Readers(*next)) {
    if (reader == nullptr || std::ranges::any_of(reader->inputs, is_statistic)) return;
  }
  attrs.Set("epsilon", next->Attributes().Float("epsilon"));
  AbsorbTerm(*next, "BatchNorm");
}

// Sums and products with weights, which is how Keras writes most biases and batch norms, and then one residual.
void EpilogueChain::AbsorbArithmetic() {
  for (IrNode* next = Next(); next != nullptr; next = Next()) {
    const bool adds = next->Is("AddV2") || next->Is("Add");
    if (!adds && !next->Is("Mul")) return;
    const bool with_weights = next->inputs[next->inputs[0].node == last_ ? 1 : 0].node->invariant;
    if (adds || with_weights) AbsorbTerm(*next, adds ? "Add" : "Mul");
    if (!with_weights) return;
  }
}

// x * sigmoid(x), or x * sigmoid(1 * x) as tf.nn.silu writes it.
bool EpilogueChain::AbsorbSwish() {
  const std::vector<IrNode*>& readers = rewriter_.Readers(*last_);
  if (readers.size() != 2 || readers[0] == nullptr || readers[1] == nullptr || last_->required) return false;
  IrNode *gate = readers[0], *product = readers[1];
  if (gate->Is("Mul") && std::ranges::any_of(gate->inputs, IsScalarOne)) gate = rewriter_.SoleReader(*gate);
  if (gate == nullptr || !gate->Is("Sigmoid") || rewriter_.SoleReader(*gate) != product || !product->Is("Mul") ||
      !last_->guards.empty()) {
    return false;
  }
  Absorb(*product);
  return true;
}

void EpilogueChain::AbsorbActivation(AttrMap& attrs) {
  if (AbsorbSwish()) return attrs.Set("activation", std::string("Swish"));
  IrNode* next = Next();
  if (next == nullptr || !next->IsAmong(kActivations)) return;
  attrs.Set("activation", std::string(next->op->name));
  if (next->Is("LeakyRelu")) attrs.Set("alpha", next->Attributes().Float("alpha"));
  Absorb(*next);
}

}  // namespace plateau::core
