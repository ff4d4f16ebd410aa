#include "compile/formula_steps.h"

#include <algorithm>

#include "ops/array/index_list.h"

namespace plateau::core {
namespace {

using StepKind = FormulaStep::Kind;
using U = simd::Unary;
using B = simd::Binary;

constexpr std::pair<std::string_view, U> kUnaryOps[] = {
    {"Abs", U::kAbs},
    {"Ceil", U::kCeil},
    {"Elu", U::kElu},
    {"Erf", U::kErf},
    {"Erfc", U::kErfc},
    {"Exp", U::kExp},
    {"Expm1", U::kExpm1},
    {"Floor", U::kFloor},
    {"Log", U::kLog},
    {"LeakyRelu", U::kLeakyRelu},
    {"Log1p", U::kLog1p},
    {"Neg", U::kNegate},
    {"Relu", U::kRelu},
    {"Reciprocal", U::kReciprocal},
    {"Relu6", U::kRelu6},
    {"Round", U::kRound},
    {"Rsqrt", U::kRsqrt},
    {"Selu", U::kSelu},
    {"Sigmoid", U::kSigmoid},
    {"Sign", U::kSign},
    {"Sqrt", U::kSqrt},
    {"Softplus", U::kSoftplus},
    {"Softsign", U::kSoftsign},
    {"Square", U::kSquare},
    {"Tanh", U::kTanh},
    {"_Gelu", U::kGelu},
    {"_Float16Sigmoid", U::kFloat16Sigmoid},
    {"_BFloat16Sigmoid", U::kBFloat16Sigmoid},
    {"_RoundToFloat16", U::kRoundToFloat16},
    {"_RoundToBFloat16", U::kRoundToBFloat16},
};
constexpr std::pair<std::string_view, B> kBinaryOps[] = {
    {"Add", B::kAdd},
    {"AddV2", B::kAdd},
    {"Sub", B::kSubtract},
    {"Mul", B::kMultiply},
    {"Div", B::kDivide},
    {"RealDiv", B::kDivide},
    {"Maximum", B::kMaximum},
    {"Minimum", B::kMinimum},
    {"MulNoNan", B::kMultiplyNoNan},
    {"DivNoNan", B::kDivideNoNan},
    {"SquaredDifference", B::kSquaredDifference},
};
constexpr std::pair<std::string_view, simd::Reduction> kReductions[] = {
    {"Sum", simd::Reduction::kSum},
    {"Mean", simd::Reduction::kSum},
    {"Max", simd::Reduction::kMax},
    {"Min", simd::Reduction::kMin},
};

template <class T, size_t kSize>
const T* Find(const std::pair<std::string_view, T> (&table)[kSize], const IrNode& node) {
  const auto* found = std::ranges::find(table, node.op->name, &std::pair<std::string_view, T>::first);
  return found == std::end(table) ? nullptr : &found->second;
}

// An input that is a constant of indices, with a rank in [lowest_rank, highest_rank].
std::optional<IndexList> Indices(const IrNode& node, int input, int lowest_rank, int highest_rank) {
  const Tensor& value = node.inputs[input].node->constant;
  if (value.dtype() != DType::kInt32 && value.dtype() != DType::kInt64) return std::nullopt;
  if (value.rank() < lowest_rank || value.rank() > highest_rank) return std::nullopt;
  return IndexList(value);
}

// An axis that could be the last of a tensor with rows.
std::optional<int8_t> LastAxis(const std::optional<IndexList>& axes) {
  if (!axes || axes->size() != 1 || (*axes)[0] < -1 || (*axes)[0] == 0 || (*axes)[0] >= kMaxRank) return std::nullopt;
  return static_cast<int8_t>((*axes)[0]);
}

// x[:, :, begin:end] or x[..., begin:end].
std::optional<FormulaStep> AsSlice(const IrNode& node) {
  const auto begins = Indices(node, 1, 1, 1), ends = Indices(node, 2, 1, 1), strides = Indices(node, 3, 1, 1);
  if (!begins || !ends || !strides || ends->size() != begins->size() || strides->size() != begins->size())
    return std::nullopt;
  const Attrs attrs = node.Attributes();
  const int64_t last = begins->size() - 1, open_begin = attrs.Int("begin_mask"), open_end = attrs.Int("end_mask");
  const int64_t ellipsis = attrs.Int("ellipsis_mask");
  if (last < 1 || last >= kMaxRank || attrs.Int("new_axis_mask") != 0 || attrs.Int("shrink_axis_mask") != 0 ||
      (ellipsis != 0 && ellipsis != 1) || (*strides)[last] != 1) {
    return std::nullopt;
  }
  for (int64_t i = ellipsis; i < last; ++i) {
    if ((*strides)[i] != 1 || (open_end >> i & 1) == 0 || ((open_begin >> i & 1) == 0 && (*begins)[i] != 0))
      return std::nullopt;
  }
  return FormulaStep{.kind = StepKind::kSlice,
                     .axis = static_cast<int8_t>(ellipsis != 0 ? -1 : last),
                     .lowest_rank = static_cast<int8_t>(last),
                     .begin = (open_begin >> last & 1) != 0 ? 0 : (*begins)[last],
                     .end = (open_end >> last & 1) != 0 ? INT64_MAX : (*ends)[last]};
}

}  // namespace

std::optional<FormulaStep> AsFormulaStep(Value value) {
  const IrNode& node = *value.node;
  if (node.op == nullptr || node.invariant || !node.guards.empty() || node.output_types.empty() ||
      value.type().dtype != DType::kFloat32) {
    return std::nullopt;
  }
  if (const U* function = Find(kUnaryOps, node))
    return FormulaStep{.unary = *function, .alpha = node.Is("LeakyRelu") ? node.Attributes().Float("alpha") : 0};
  if (const B* function = Find(kBinaryOps, node)) return FormulaStep{.kind = StepKind::kBinary, .binary = *function};
  if (node.Is("BiasAdd") && node.Attributes().Text("data_format") == "NHWC")
    return FormulaStep{.kind = StepKind::kBiasAdd, .binary = B::kAdd};
  if (const simd::Reduction* reduction = Find(kReductions, node)) {
    const std::optional<int8_t> axis = LastAxis(Indices(node, 1, 0, 1));
    if (!axis || !node.Attributes().Bool("keep_dims")) return std::nullopt;
    return FormulaStep{
        .kind = node.Is("Mean") ? StepKind::kMean : StepKind::kReduce, .reduction = *reduction, .axis = *axis};
  }
  if (node.Is("Split")) {
    const std::optional<int8_t> axis = LastAxis(Indices(node, 0, 0, 0));
    // Each formula that reads a part has the whole op in its fallback.
    constexpr size_t kMostParts = 64;
    if (!axis || node.output_types.size() > kMostParts) return std::nullopt;
    return FormulaStep{
        .kind = StepKind::kPart, .axis = *axis, .begin = value.index, .end = std::ssize(node.output_types)};
  }
  return node.Is("StridedSlice") ? AsSlice(node) : std::nullopt;
}

}  // namespace plateau::core
