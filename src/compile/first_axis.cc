#include "compile/first_axis.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace plateau::core {
namespace {

// What the first axis of a value counts. A wrong claim would refuse a good request, so a rule in doubt says kUnknown.
enum class Axis {
  kUnknown,
  kRows,
  kColumns,  // Another axis of the rows. The rows may still be among the later axes.
  kItems,    // What an op found in all of the rows together.
};

// The outputs, by name, whose length follows from the values of the op's inputs.
constexpr std::pair<std::string_view, std::string_view> kListings[] = {
    {"CTCGreedyDecoder", "decoded_indices decoded_values decoded_shape"},
    {"CTCBeamSearchDecoder", "decoded_indices decoded_values decoded_shape"},
    {"DenseToDenseSetOperation", "result_indices result_values result_shape"},
    {"DynamicPartition", "outputs"},
    {"ListDiff", "out idx"},
    {"LookupTableExport", "keys values"},
    {"LookupTableExportV2", "keys values"},
    {"NonMaxSuppression", "selected_indices"},
    {"NonMaxSuppressionV2", "selected_indices"},
    {"NonMaxSuppressionV3", "selected_indices"},
    {"NonMaxSuppressionV4", "selected_indices"},
    {"NonMaxSuppressionV5", "selected_indices selected_scores"},
    {"ParseExample", "sparse_indices sparse_values sparse_shapes"},
    {"ParseExampleV2", "sparse_indices sparse_values sparse_shapes ragged_values ragged_row_splits"},
    {"RaggedCross", "output_values output_row_splits"},
    {"RaggedGather", "output_nested_splits output_dense_values"},
    {"RaggedRange", "rt_nested_splits rt_dense_values"},
    {"RaggedTensorToSparse", "sparse_indices sparse_values sparse_dense_shape"},
    {"Shape", "output"},
    {"SparseCross", "output_indices output_values output_shape"},
    {"SparseCrossHashed", "output_indices output_values output_shape"},
    {"SparseCrossV2", "output_indices output_values output_shape"},
    {"StringNGrams", "ngrams ngrams_splits"},
    {"StringSplit", "indices values shape"},
    {"StringSplitV2", "indices values shape"},
    {"UnicodeDecode", "row_splits char_values"},
    {"UnicodeDecodeWithOffsets", "row_splits char_values char_to_byte_starts"},
    {"Unique", "y"},
    {"UniqueWithCounts", "y count"},
    {"Where", "index"},
};

// The input whose first axis the first output keeps. Every op of these families that has one input keeps it too.
constexpr std::pair<std::string_view, size_t> kKeepers[] = {
    {"BiasAdd", 0},           {"CheckNumerics", 0}, {"EnsureShape", 0},  {"LookupTableFind", 1},
    {"LookupTableFindV2", 1}, {"OnesLike", 0},      {"RegexReplace", 0}, {"ZerosLike", 0}};
constexpr std::string_view kKeepingFamilies[] = {"Math", "Neural networks", "Strings"};

constexpr std::string_view kBroadcasters[] = {
    "Add",          "AddV2", "Div",       "DivNoNan",   "Equal",      "FloorDiv", "FloorMod", "Greater",
    "GreaterEqual", "Less",  "LessEqual", "LogicalAnd", "LogicalOr",  "Maximum",  "Minimum",  "Mul",
    "NotEqual",     "Pow",   "RealDiv",   "SelectV2",   "StringJoin", "Sub",      "Substr"};
constexpr std::string_view kReductions[] = {"All", "Any", "Max", "Mean", "Min", "Prod", "Sum"};

std::optional<std::vector<int64_t>> IntegersOf(Value value) {
  const Tensor& constant = value.node->constant;
  if (constant.dtype() == DType::kInt32)
    return std::vector<int64_t>(constant.Values<int32_t>().begin(), constant.Values<int32_t>().end());
  if (constant.dtype() == DType::kInt64)
    return std::vector<int64_t>(constant.Values<int64_t>().begin(), constant.Values<int64_t>().end());
  return std::nullopt;
}

bool Is(Value value, const std::vector<int64_t>& integers) { return IntegersOf(value) == integers; }

bool AreLaterAxes(const std::optional<std::vector<int64_t>>& axes) {
  return axes && !axes->empty() && std::ranges::min(*axes) > 0;
}

// A constant of one entry may be meant for a batch of one row.
bool IsConstantList(const IrNode& node) {
  if (node.is_constant()) return node.constant.rank() > 0 && node.constant.dim(0) != 1;
  if (!node.Is("Const")) return false;
  const PartialShape& shape = node.Attributes().Constant("value").shape;
  return shape.rank() > 0 && shape.dims()[0] != 1;
}

class Tracer {
 public:
  void Set(const IrNode& node, int output, Axis axis) {
    axes_[&node].resize(node.output_types.size());
    axes_[&node][output] = axis;
  }

  Axis Of(Value value) { return axes_[value.node].empty() ? Axis::kUnknown : axes_[value.node][value.index]; }

  void Visit(const IrNode& node) {
    if (node.is_constant() || node.output_types.empty()) return;
    if (const auto* listing = std::ranges::find(kListings, node.op->name, [](auto& row) { return row.first; });
        listing != std::end(kListings)) {
      for (const std::string_view name : SplitText(listing->second, ' ')) {
        const OpSignature::Range range = node.op->parsed.OutputRange(name, *node.attrs);
        for (int i = 0; i < range.count; ++i) Set(node, range.first + i, Axis::kItems);
      }
    } else if (node.Has(kForwardsInputs)) {
      for (int i = 0; i < std::ssize(node.inputs); ++i) Set(node, i, Of(node.inputs[i]));
    } else if (!node.inputs.empty()) {
      Set(node, 0, OfFirstOutput(node));
    }
  }

 private:
  Axis OfFirstOutput(const IrNode& node) {
    const std::string_view op = node.op->name;
    const std::vector<Value>& inputs = node.inputs;
    const Axis first = Of(inputs[0]);
    const auto kept_if = [&](bool condition) { return condition ? first : Axis::kUnknown; };
    for (const auto& [keeper, input] : kKeepers) {
      if (op == keeper) return Of(inputs[input]);
    }
    if (inputs.size() == 1 && std::ranges::count(kKeepingFamilies, node.op->family) > 0) return first;
    if (std::ranges::count(kBroadcasters, op) > 0) return OfBroadcast(inputs);
    if (std::ranges::count(kReductions, op) > 0) {
      const bool loses_rows = first == Axis::kRows && Is(inputs[1], {0}) && !node.Attributes().Bool("keep_dims");
      return loses_rows ? Axis::kColumns : kept_if(AreLaterAxes(IntegersOf(inputs[1])));
    }
    if (op == "Transpose") {
      const std::optional<std::vector<int64_t>> order = IntegersOf(inputs[1]);
      if (!order || order->empty()) return Axis::kUnknown;
      return order->front() == 0 ? first : first == Axis::kRows ? Axis::kColumns : Axis::kUnknown;
    }
    if (op == "Gather" || op == "GatherV2" || op == "ResourceGather") {
      const bool takes_rows =
          op == "Gather" || (node.Attributes().Int("batch_dims") == 0 && (op != "GatherV2" || Is(inputs[2], {0})));
      return takes_rows && Of(inputs[1]) != Axis::kColumns ? Of(inputs[1]) : Axis::kUnknown;
    }
    if (op == "GatherNd") return inputs[1].node->Is("Where") ? Axis::kItems : Axis::kUnknown;
    if (op == "MatMul") return kept_if(!node.Attributes().Bool("transpose_a"));
    if (op == "ExpandDims") return kept_if(Is(inputs[1], {-1}) || AreLaterAxes(IntegersOf(inputs[1])));
    if (op == "Squeeze") return kept_if(AreLaterAxes(node.Attributes().Ints("squeeze_dims")));
    if (op == "Reshape") return kept_if(first == Axis::kItems && (Is(inputs[1], {-1}) || Is(inputs[1], {-1, 1})));
    if (op == "StridedSlice") return kept_if(TakesAllOfFirstAxis(node));
    return Axis::kUnknown;
  }

  // Ranks are unknown, so any operand may supply the first axis, unless it is a scalar.
  Axis OfBroadcast(const std::vector<Value>& inputs) {
    std::optional<Axis> shared;
    for (const Value input : inputs) {
      if (input.node->constant.has_value() && input.node->constant.rank() == 0) continue;
      if (shared && *shared != Of(input)) return Axis::kUnknown;
      shared = Of(input);
    }
    return shared.value_or(Axis::kUnknown);
  }

  static bool TakesAllOfFirstAxis(const IrNode& slice) {
    const auto is_set = [&](std::string_view mask) { return (slice.Attributes().Int(mask) & 1) != 0; };
    const std::optional<std::vector<int64_t>> strides = IntegersOf(slice.inputs[3]);
    return is_set("begin_mask") && is_set("end_mask") && !is_set("shrink_axis_mask") && !is_set("new_axis_mask") &&
           !is_set("ellipsis_mask") && strides && !strides->empty() && strides->front() == 1;
  }

  NodeTable<std::vector<Axis>> axes_;
};

}  // namespace

std::vector<bool> FindResultsWithoutRows(const IrGraph& graph, const std::vector<bool>& argument_has_rows) {
  Tracer tracer;
  for (size_t i = 0; i < argument_has_rows.size(); ++i)
    tracer.Set(*graph.arguments[i], 0, argument_has_rows[i] ? Axis::kRows : Axis::kItems);
  for (const IrNode* node : graph.nodes) tracer.Visit(*node);
  std::vector<bool> lacks_rows;
  for (const Value result : graph.results) {
    const Axis axis = tracer.Of(result);
    lacks_rows.push_back(axis == Axis::kColumns || axis == Axis::kItems || IsConstantList(*result.node));
  }
  return lacks_rows;
}

}  // namespace plateau::core
