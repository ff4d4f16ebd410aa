// A CPU has no arithmetic in half precision, so an op on halves widens its inputs, computes in float32 and rounds its
// result. This pass spells that out, and keeps the rounded values in float32 between ops. Every rounding stays, and the
// passes that pack weights and fuse formulas then apply.
#include <algorithm>
#include <map>

#include "base/half.h"
#include "compile/deadness.h"
#include "compile/passes.h"

namespace plateau::core {
namespace {

constexpr std::string_view kProducts[] = {"MatMul", "BatchMatMul", "BatchMatMulV2",       "Einsum",
                                          "Conv2D", "Conv3D",      "Conv2DBackpropInput", "DepthwiseConv2dNative"};
// Their results need no rounding, since they only choose among the elements of their inputs.
constexpr std::string_view kExactOps[] = {
    "ConcatV2", "ExpandDims", "Max",     "Maximum",      "Min",    "Minimum",   "Neg",   "Pack", "Pad",
    "Rank",     "Relu",       "Relu6",   "Reshape",      "Select", "SelectV2",  "Shape", "Size", "Slice",
    "Split",    "SplitV",     "Squeeze", "StridedSlice", "Tile",   "Transpose", "Unpack"};

// The dtype of the node's attribute T, if that is a half and no other attribute is.
std::optional<DType> HalfOf(const IrNode& node) {
  std::optional<DType> half;
  for (const auto& [name, value] : node.attrs->entries()) {
    const auto* dtype = std::get_if<DType>(&value);
    if (dtype == nullptr || !IsHalf(*dtype)) continue;
    if (name != "T") return std::nullopt;
    half = *dtype;
  }
  return half;
}

bool IsHalfProduct(const IrNode* node) { return HalfOf(*node) && node->IsAmong(kProducts); }

class HalfWidener {
 public:
  explicit HalfWidener(IrGraph& graph) : graph_(graph) {}

  void Sweep() {
    for (IrNode* node : std::exchange(graph_.nodes, {})) {
      if (ReplaceCast(*node)) continue;
      const bool widens = IsHalfProduct(node) || ContinuesWide(*node);
      for (Value& input : node->inputs) input = widens ? Wide(input) : AsDeclared(input);
      for (Value& guard : node->guards) guard = AsDeclared(guard);
      widens ? EmitWidened(*node) : graph_.nodes.push_back(node);
    }
    for (Value& result : graph_.results) result = AsDeclared(result);
  }

 private:
  bool ContinuesWide(const IrNode& node) const {
    const bool can = node.Has(kWidensHalves) || node.Is("LeakyRelu") || node.Is("Sigmoid") || node.IsAmong(kExactOps);
    return can && !node.Has(kStateful) && HalfOf(node) &&
           std::ranges::any_of(node.inputs, [&](Value input) { return wide_.contains(input); });
  }

  bool ReplaceCast(IrNode& node) {
    if (!node.Is("Cast") || node.required || !node.guards.empty() || node.Attributes().Bool("Truncate")) return false;
    const Value input = node.inputs[0];
    const DType from = input.type().dtype, to = node.output_types[0].dtype;
    if (from == DType::kFloat32 && IsHalf(to)) {
      const Value source = sources_[node.output()] = AsDeclared(input);
      wide_[node.output()] = Rounded(to, source);
    } else if (wide_.contains(input) && (to == DType::kFloat32 || to == from)) {
      (to == from ? wide_ : replaced_)[node.output()] = Wide(input);
    } else {
      return false;
    }
    return true;
  }

  // The old node stays out of the graph, and tells the dtypes that its readers expect.
  void EmitWidened(IrNode& node) {
    AttrMap attrs = *node.attrs;
    attrs.Set("T", DType::kFloat32);
    if (node.Is("LeakyRelu")) {  // TensorFlow rounds the slope too.
      const float alpha = node.Attributes().Float("alpha");
      attrs.Set("alpha", HalfOf(node) == DType::kFloat16 ? static_cast<float>(Float16(alpha))
                                                         : static_cast<float>(BFloat16(alpha)));
    }
    const bool is_sigmoid = node.Is("Sigmoid");
    const std::string_view sigmoid = HalfOf(node) == DType::kFloat16 ? "_Float16Sigmoid" : "_BFloat16Sigmoid";
    IrNode* wide =
        Emit(node.name, is_sigmoid ? sigmoid : node.op->name, node.inputs, is_sigmoid ? AttrMap() : std::move(attrs));
    wide->guards = node.guards;
    wide->required = node.required;
    wide->had_controls = node.had_controls;
    UpdateDeadness(*wide);
    for (int i = 0; i < std::ssize(node.output_types); ++i) {
      if (const DType dtype = node.output_types[i].dtype; !IsHalf(dtype)) {
        replaced_[node.output(i)] = wide->output(i);
      } else {
        wide_[node.output(i)] =
            is_sigmoid || node.IsAmong(kExactOps) ? wide->output(i) : Rounded(dtype, wide->output(i));
      }
    }
  }

  // These may emit what is there already, or what nothing will read. A second Simplify sees to that.
  Value Wide(Value value) {
    if (const auto found = wide_.find(value); found != wide_.end()) return found->second;
    return IsHalf(value.type().dtype) ? CastTo(DType::kFloat32, value) : AsDeclared(value);
  }

  Value AsDeclared(Value value) {
    if (const auto found = sources_.find(value); found != sources_.end())
      return CastTo(value.type().dtype, found->second);
    if (const auto found = wide_.find(value); found != wide_.end()) return CastTo(value.type().dtype, found->second);
    const auto found = replaced_.find(value);
    return found == replaced_.end() ? value : found->second;
  }

  Value Rounded(DType half, Value value) {
    return Emit(value.node->name, half == DType::kFloat16 ? "_RoundToFloat16" : "_RoundToBFloat16", {value}, {})
        ->output();
  }

  Value CastTo(DType dtype, Value value) {
    AttrMap attrs;
    attrs.Set("SrcT", value.type().dtype);
    attrs.Set("DstT", dtype);
    return Emit(value.node->name, "Cast", {value}, std::move(attrs))->output();
  }

  IrNode* Emit(const std::string& name, std::string_view op, std::vector<Value> inputs, AttrMap attrs) {
    IrNode* node = graph_.nodes.emplace_back(graph_.arena.NewOp(name, op, std::move(inputs), std::move(attrs)));
    UpdateDeadness(*node);
    return node;
  }

  IrGraph& graph_;
  std::map<Value, Value> wide_;      // The float32 that equals a half.
  std::map<Value, Value> sources_;   // The float32 that a half was cast from.
  std::map<Value, Value> replaced_;  // By a value of the same dtype.
};

}  // namespace

bool WidenHalves(IrGraph& graph) {
  if (std::ranges::none_of(graph.nodes, IsHalfProduct)) return false;
  HalfWidener(graph).Sweep();
  return true;
}

}  // namespace plateau::core
