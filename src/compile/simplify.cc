#include <algorithm>
#include <deque>

#include "base/name_index.h"
#include "compile/constant_folder.h"
#include "compile/deadness.h"
#include "compile/node_key.h"
#include "compile/passes.h"
#include "compile/variable_writes.h"

namespace plateau::core {
namespace {

bool IsAlwaysDead(Value value) { return value.node->is_constant() && !value.node->constant.has_value(); }
bool IsLiveConstant(Value value) { return value.node->is_constant() && value.node->constant.has_value(); }

// Whether the node checks the shape of an input of a StableHLO module, and that is a variable declared to have it.
bool ChecksWeights(const IrNode& node) {
  if (!node.Is("_XlaArgument") || !node.inputs[0].node->Is("ReadVariableOp")) return false;
  const IrNode& handle = *node.inputs[0].node->inputs[0].node;
  const auto* declared = handle.Is("VarHandleOp") ? handle.attrs->FindAs<PartialShape>("shape") : nullptr;
  return declared != nullptr && *declared == node.Attributes().DeclaredShape("shape");
}

// One sweep in running order: each node is kept, or replaced by values that are already there.
class Simplifier {
 public:
  Simplifier(IrGraph& graph, const Account& constants) : graph_(graph), constants_(constants), folder_(constants) {}

  void Sweep() {
    for (IrNode* node : std::exchange(graph_.nodes, {})) {
      if (node->is_constant()) {  // From an earlier sweep.
        replacements_[node] = {Emit(node)->output()};
        continue;
      }
      for (Value& input : node->inputs) Update(input);
      for (Value& guard : node->guards) Update(guard);
      UpdateDeadness(*node);
      if (WritesBack(*node)) continue;
      if (!Kill(*node) && !Bypass(*node) && !ResolveSwitch(*node) && !ResolveMerge(*node)) Evaluate(*node);
    }
    for (Value& result : graph_.results) Update(result);
  }

 private:
  struct Known {
    std::string key;
    IrNode* node;
  };

  void Update(Value& value) {
    if (const std::vector<Value>& values = replacements_[value.node]; !values.empty()) value = values[value.index];
  }

  // Keeps the node, unless an equal one is there already. Returns whichever stays.
  IrNode* Emit(IrNode* node) {
    writes_ += node->Has(kStateful) && MayWriteVariables(*node) ? 1 : 0;
    writes_before_[node] = writes_;
    if (node->Has(kStateful)) return graph_.nodes.emplace_back(node);
    std::string key = OperationKey(*node);
    for (const std::vector<Value>* values : {&node->inputs, &node->guards}) {
      for (const Value value : *values) key += fmt::format(" {}:{}", value.node->id, value.index);
      key += ';';
    }
    if (const std::optional<int32_t> number = index_.Find(key)) {
      IrNode* equal = known_[*number].node;
      equal->required |= node->required;
      return equal;
    }
    known_.push_back({std::move(key), node});
    index_.Add(known_.back().key);
    return graph_.nodes.emplace_back(node);
  }

  Value Constant(const IrNode& origin, int output, Tensor value) {
    return Emit(graph_.arena.NewConstant(origin.name, origin.output_types[output].dtype, std::move(value)))->output();
  }

  // `value`, but only where `node` would have run.
  Value Guarded(const IrNode& node, Value value) {
    if (node.guards.empty()) return value;
    IrNode* identity = graph_.arena.NewIdentity(node.name, value, value.type());
    identity->guards = node.guards;
    UpdateDeadness(*identity);
    return Emit(identity)->output();
  }

  bool Kill(const IrNode& node) {
    const bool is_dead = node.Has(kAcceptsDead) ? node.may_be_dead && std::ranges::all_of(node.inputs, IsAlwaysDead)
                                                : std::ranges::any_of(node.inputs, IsAlwaysDead) ||
                                                      std::ranges::any_of(node.guards, IsAlwaysDead);
    if (!is_dead) return false;
    for (int i = 0; i < std::ssize(node.output_types); ++i) replacements_[&node].push_back(Constant(node, i, Tensor()));
    return true;
  }

  // Keras on JAX assigns all its state after each call, even what has not changed. That would keep the statistics of
  // batch norms from counting as weights.
  bool WritesBack(const IrNode& node) {
    if (!node.Is("AssignVariableOp") || node.may_be_dead) return false;
    const IrNode* read = node.inputs[1].node;
    return read->Is("ReadVariableOp") && read->inputs[0] == node.inputs[0] && writes_before_[read] == writes_;
  }

  bool Bypass(const IrNode& node) {
    if (!(node.Has(kForwardsInputs) || ChecksWeights(node)) || !node.guards.empty()) return false;
    // With several inputs, one that is dead takes all outputs with it.
    if (node.may_be_dead && node.inputs.size() > 1) return false;
    if (node.required) {
      for (const Value input : node.inputs) input.node->required |= !input.node->Has(kStateful);
    }
    replacements_[&node] = node.inputs;
    return true;
  }

  bool ResolveSwitch(const IrNode& node) {
    if ((!node.Is("Switch") && !node.Is("RefSwitch")) || !IsLiveConstant(node.inputs[1])) return false;
    const Tensor& predicate = node.inputs[1].node->constant;
    if (predicate.rank() != 0) return false;
    const Value taken = Guarded(node, node.inputs[0]), dead = Constant(node, 0, Tensor());
    replacements_[&node] = predicate.Values<bool>()[0] ? std::vector{dead, taken} : std::vector{taken, dead};
    return true;
  }

  bool ResolveMerge(const IrNode& node) {
    if (!node.Is("Merge") && !node.Is("RefMerge")) return false;
    const auto chosen = std::ranges::find_if_not(node.inputs, IsAlwaysDead);
    if (chosen == node.inputs.end() || chosen->node->may_be_dead) return false;
    Tensor index = Tensor::Allocate(constants_, DType::kInt32, {});
    index.MutableValues<int32_t>()[0] = static_cast<int32_t>(chosen - node.inputs.begin());
    replacements_[&node] = {*chosen, Constant(node, 1, std::move(index))};
    return true;
  }

  void Evaluate(IrNode& node) {
    if (node.Is("NoOp")) return;
    std::vector<Value>& outputs = replacements_[&node];
    if (!node.Has(kStateful) && !node.Has(kMakesDead) && std::ranges::all_of(node.inputs, IsLiveConstant)) {
      for (Tensor& value : folder_.Fold(node)) {
        outputs.push_back(Guarded(node, Constant(node, static_cast<int>(outputs.size()), std::move(value))));
      }
      if (!outputs.empty()) return;
    }
    if (node.Is("Const") && !node.guards.empty()) {
      // A large constant in a loop or a branch is still decoded only once.
      outputs = {Guarded(node, Emit(graph_.arena.NewOp(node.name, "Const", {}, *node.attrs))->output())};
    } else if (IrNode* kept = Emit(&node); kept != &node) {
      for (int i = 0; i < std::ssize(node.output_types); ++i) outputs.push_back(kept->output(i));
    }
  }

  IrGraph& graph_;
  const Account& constants_;
  ConstantFolder folder_;
  NodeTable<std::vector<Value>> replacements_;
  size_t writes_ = 0;  // The nodes so far that may write a variable.
  NodeTable<size_t> writes_before_;
  std::deque<Known> known_;
  NameIndex index_;  // Of their keys.
};

}  // namespace

void Simplify(IrGraph& graph, const Account& constants) { Simplifier(graph, constants).Sweep(); }

}  // namespace plateau::core
