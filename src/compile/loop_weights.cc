#include "compile/loop_weights.h"

#include <algorithm>

#include "compile/passes.h"
#include "compile/rewriter.h"

namespace plateau::core {
namespace {

constexpr PortType kPackedType = {DType::kVariant};

// Packing anything else would fail, even if the loop never came to its product.
bool IsMatrixOfWeights(Value value) { return value.type().dtype == DType::kFloat32 && DeclaredRank(*value.node) == 2; }

bool IsBareIdentity(const IrNode& node) { return node.Is("Identity") && node.controls.empty(); }

// How a function that has not been optimised yet uses its arguments.
class ArgumentUses {
 public:
  explicit ArgumentUses(const IrGraph& function) : function_(function) {
    for (const IrNode* node : function.nodes) {
      for (size_t i = 0; !IsBareIdentity(*node) && i < node->inputs.size(); ++i) {
        const bool are_weights = i == 1 && node->Is("MatMul") && !node->Attributes().Bool("transpose_a") &&
                                 !node->Attributes().Bool("transpose_b");
        ++(are_weights ? as_weights_ : otherwise_)[Source(node->inputs[i])];
      }
    }
    for (const Value result : function.results) ++otherwise_[Source(result)];
  }

  bool IsUnused(size_t i) {
    return i < function_.arguments.size() &&
           as_weights_[function_.arguments[i]] + otherwise_[function_.arguments[i]] == 0;
  }

  bool AreWeights(size_t i, bool is_handed_on) {
    if (i >= function_.arguments.size()) return false;
    const IrNode* argument = function_.arguments[i];
    if (is_handed_on && (i >= function_.results.size() || Source(function_.results[i]) != argument)) return false;
    return argument->output_types[0].dtype == DType::kFloat32 && as_weights_[argument] > 0 &&
           otherwise_[argument] == (is_handed_on ? 1 : 0);
  }

 private:
  // The steps are counted, since the function has not been checked for cycles.
  static const IrNode* Source(Value value) {
    for (int steps = 0; steps < 16 && IsBareIdentity(*value.node); ++steps) value = value.node->inputs[0];
    return value.node;
  }

  const IrGraph& function_;
  NodeTable<int> as_weights_;
  NodeTable<int> otherwise_;
};

bool IsOutputRead(Rewriter& rewriter, const IrGraph& graph, Value output) {
  const auto reads = [&](const IrNode* node) {
    return std::ranges::count(node->inputs, output) + std::ranges::count(node->guards, output) > 0;
  };
  const std::vector<IrNode*>& readers = rewriter.Readers(*output.node);
  const bool has_guards = std::ranges::count(readers, nullptr) > 0 && output.node->may_be_dead;
  return has_guards || std::ranges::count(graph.results, output) > 0 ||
         std::ranges::any_of(readers, [&](const IrNode* node) { return node != nullptr && reads(node); });
}

// Packs the float32 inputs of a loop that are weights and that `suits`, and returns their places.
std::vector<int64_t> PackInputs(Rewriter& rewriter, IrNode& loop, Callback<bool(size_t)> suits) {
  std::vector<int64_t> places;
  for (size_t i = 0; i < loop.inputs.size(); ++i) {
    if (!IsMatrixOfWeights(loop.inputs[i]) || !suits(i)) continue;
    const std::optional<Value> packed = rewriter.Packed(loop.inputs[i], Packing::kLastAxis);
    if (!packed) continue;
    loop.inputs[i] = *packed;
    loop.input_types[i] = kPackedType;
    places.push_back(static_cast<int64_t>(i));
  }
  return places;
}

void PackForFrame(Rewriter& rewriter, IrNode& loop) {
  ArgumentUses uses(*loop.body);
  const std::vector<bool>& is_constant = loop.Attributes().Bools("is_constant");
  TakePacked(*loop.body,
             PackInputs(rewriter, loop, [&](size_t i) { return is_constant[i] && uses.AreWeights(i, false); }));
}

void PackForWhile(Rewriter& rewriter, IrGraph& graph, IrNode& loop,
                  Callback<IrGraph(IrArena&, const FunctionAttr&)> build) {
  const auto *body_attr = loop.attrs->FindAs<FunctionAttr>("body"),
             *condition_attr = loop.attrs->FindAs<FunctionAttr>("cond");
  if (body_attr == nullptr || condition_attr == nullptr) return;
  IrArena arena;
  const IrGraph body = build(arena, *body_attr), condition = build(arena, *condition_attr);
  ArgumentUses in_body(body), in_condition(condition);
  std::vector<int64_t> places = PackInputs(rewriter, loop, [&](size_t i) {
    return in_body.AreWeights(i, true) && in_condition.IsUnused(i) &&
           !IsOutputRead(rewriter, graph, loop.output(static_cast<int>(i)));
  });
  std::vector<DType> types = loop.Attributes().Types("T");
  for (const int64_t i : places) types[i] = (loop.output_types[i] = kPackedType).dtype;
  AttrMap attrs = *loop.attrs;
  attrs.Set("T", std::move(types));
  loop.packed_inputs = std::move(places);
  loop.attrs = graph.arena.Hold(std::move(attrs));
}

}  // namespace

void PackLoopWeights(IrGraph& graph, Callback<IrGraph(IrArena&, const FunctionAttr&)> build) {
  Rewriter rewriter(graph);
  for (IrNode* node : graph.nodes) {
    if (node->body) PackForFrame(rewriter, *node);
    if ((node->Is("While") || node->Is("StatelessWhile")) && std::ranges::any_of(node->inputs, IsMatrixOfWeights))
      PackForWhile(rewriter, graph, *node, build);
  }
  rewriter.Finish();
}

// The products look through the node that unpacks, which then has no readers.
void TakePacked(IrGraph& function, std::span<const int64_t> arguments) {
  for (const int64_t i : arguments) {
    IrNode* plain = function.arguments[i];
    IrNode* packed = function.arguments[i] = function.arena.NewArgument(plain->name, kPackedType);
    plain->kind = IrNode::Kind::kOp;
    plain->op = FindOp("_UnpackMatrix");
    plain->attrs = function.arena.Hold(AttrMap());
    plain->inputs = {packed->output()};
    plain->input_types = {kPackedType};
    function.nodes.push_back(plain);
    if (function.is_while_body) function.results[i] = packed->output();
  }
}

}  // namespace plateau::core
