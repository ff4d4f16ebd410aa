#include "compile/first_axis.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "compile/sketch.h"

namespace plateau::core {
namespace {

using Kind = Extent::Kind;
using Content = Sketch::Content;

// Outputs whose length follows from the values of the op's inputs, or at any rate not from their rows.
struct Listing {
  std::string_view ops;
  std::string_view outputs;
  Kind length;
  int rank;  // Or 0, if it varies.
};

constexpr std::string_view kCtcDecoders = "CTCBeamSearchDecoder CTCGreedyDecoder";
constexpr std::string_view kCrosses = "SparseCross SparseCrossHashed SparseCrossV2";
constexpr std::string_view kSetOps = "DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation";
constexpr std::string_view kCodePointSplitters = "UnicodeScriptTokenizeWithOffsets WhitespaceTokenizeWithOffsets";
constexpr std::string_view kSentenceBreakers = "SentenceFragments SentenceFragmentsV2";
constexpr std::string_view kSentencePieces =
    "SentencepieceTokenizeOp SentencepieceTokenizeWithOffsetsOp TFText>FastSentencepieceTokenize";
constexpr std::string_view kWordSplitters =
    "SplitMergeTokenizeWithOffsets TokenizerFromLogits WordpieceTokenizeWithOffsets";

constexpr Listing kListings[] = {
    {kCtcDecoders, "decoded_indices", Kind::kItems, 2},
    {kCtcDecoders, "decoded_values decoded_shape", Kind::kItems, 1},
    {"SimpleMLInferenceOp SimpleMLInferenceOpWithHandle", "dense_col_representation", Kind::kItems, 1},
    {kCrosses, "output_indices", Kind::kItems, 2},
    {kCrosses, "output_values output_shape", Kind::kItems, 1},
    {kSetOps, "result_indices", Kind::kItems, 2},
    {kSetOps, "result_values result_shape", Kind::kItems, 1},
    {"DynamicPartition", "outputs", Kind::kPart, 0},
    {"ListDiff", "out idx", Kind::kPart, 1},
    {"LookupTableExport LookupTableExportV2", "keys values", Kind::kItems, 0},
    {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionWithOverlaps",
     "selected_indices", Kind::kPart, 1},
    {"NonMaxSuppressionV5", "selected_indices selected_scores", Kind::kPart, 1},
    {"ParseExample ParseExampleV2", "sparse_indices", Kind::kItems, 2},
    {"ParseExample ParseExampleV2", "sparse_values sparse_shapes", Kind::kItems, 1},
    {"ParseExampleV2", "ragged_values", Kind::kItems, 1},
    {"ParseExampleV2", "ragged_row_splits", Kind::kOther, 1},
    {"RaggedCross", "output_values", Kind::kItems, 1},
    {"RaggedCross", "output_row_splits", Kind::kOther, 1},
    {"RaggedGather", "output_dense_values", Kind::kItems, 0},
    {"RaggedGather", "output_nested_splits", Kind::kOther, 1},
    {"RaggedRange", "rt_dense_values", Kind::kItems, 1},
    {"RaggedRange", "rt_nested_splits", Kind::kOther, 1},
    {"RaggedTensorToSparse", "sparse_indices", Kind::kItems, 2},
    {"RaggedTensorToSparse", "sparse_values sparse_dense_shape", Kind::kItems, 1},
    {"StringNGrams", "ngrams", Kind::kItems, 1},
    {"StringNGrams", "ngrams_splits", Kind::kOther, 1},
    {"StringSplit StringSplitV2", "indices", Kind::kItems, 2},
    {"StringSplit StringSplitV2", "values shape", Kind::kItems, 1},
    {"UnicodeDecode UnicodeDecodeWithOffsets", "char_values", Kind::kItems, 1},
    {"UnicodeDecode UnicodeDecodeWithOffsets", "row_splits", Kind::kOther, 1},
    {"UnicodeDecodeWithOffsets", "char_to_byte_starts", Kind::kItems, 1},
    {"Unique UniqueWithCounts", "y", Kind::kItems, 1},
    {"UniqueWithCounts", "count", Kind::kItems, 1},

    // TensorFlow Text's.
    {kCodePointSplitters, "output_values output_offset_starts output_offset_limits", Kind::kItems, 1},
    {kCodePointSplitters, "output_values_inner_splits output_outer_splits", Kind::kOther, 1},
    {kSentenceBreakers, "fragment_start fragment_end fragment_properties terminal_punc_token", Kind::kItems, 1},
    {kSentencePieces, "output_values", Kind::kItems, 1},
    {kSentencePieces, "output_splits", Kind::kOther, 1},
    {kWordSplitters, "output_values start_values limit_values", Kind::kItems, 1},
    {"ConstrainedSequence", "states", Kind::kItems, 1},
    {"ConstrainedSequence", "states_splits", Kind::kOther, 1},
    {"FastBertNormalize", "output_offsets", Kind::kItems, 1},
    {"FastBertNormalize FastWordpieceTokenizeWithOffsets PhraseTokenize SplitMergeTokenizeWithOffsets "
     "TFText>BoiseTagsToOffsets TFText>ByteSplitByOffsets TFText>ByteSplitWithOffsets TFText>NgramsStringJoin "
     "TFText>WhitespaceTokenizeWithOffsetsV2",
     "output_row_splits", Kind::kOther, 1},
    {"FastWordpieceTokenizeWithOffsets", "start_values end_values", Kind::kItems, 1},
    {"FastWordpieceTokenizeWithOffsets PhraseTokenize", "output_subwords output_ids", Kind::kItems, 1},
    {"FindSourceOffsets", "output_offsets_values", Kind::kItems, 1},
    {"RegexSplitWithOffsets", "tokens begin_offsets end_offsets", Kind::kItems, 1},
    {"RegexSplitWithOffsets TFText>RoundRobinTrim TokenizerFromLogits", "row_splits", Kind::kOther, 1},
    {"SentencepieceTokenizeWithOffsetsOp", "output_offset_starts output_offset_limits", Kind::kItems, 1},
    {"TFText>BoiseTagsToOffsets", "output_span_begin_offsets output_span_end_offsets output_span_type", Kind::kItems,
     1},
    {"TFText>ByteSplitByOffsets", "output_values", Kind::kItems, 1},
    {"TFText>ByteSplitWithOffsets", "output_bytes", Kind::kItems, 1},
    {"TFText>ByteSplitWithOffsets TFText>WhitespaceTokenizeWithOffsetsV2", "output_start_offsets output_end_offsets",
     Kind::kItems, 1},
    {"TFText>OffsetsToBoiseTags", "output_boise_tags", Kind::kItems, 1},
    {"TFText>RoundRobinGenerateMasks", "masks", Kind::kItems, 1},
    {"TFText>RoundRobinTrim", "values", Kind::kItems, 1},
    {"TFText>WhitespaceTokenizeWithOffsetsV2", "output_tokens", Kind::kItems, 1},
};

// An op of these families that has one input and no rule works element by element.
constexpr std::string_view kElementwiseFamilies[] = {"Math", "Neural networks", "Strings"};

template <class Row>
void AddByOp(std::span<const Row> rows, std::multimap<std::string_view, const Row*>& index) {
  for (const Row& row : rows) {
    for (const std::string_view op : SplitText(row.ops, ' ')) index.emplace(op, &row);
  }
}

Extents ExtentsOf(const PartialShape& shape, Extent unknown = {}) {
  if (!shape.has_rank()) return {};
  std::vector<Extent> extents;
  for (const int64_t dim : shape.dims()) extents.push_back(dim < 0 ? unknown : Extent::Fixed(dim));
  return Extents::All(std::move(extents));
}

Sketch SketchInput(const DeclaredInput& input) {
  // The parts of a sparse or a ragged tensor. Which of them holds the splits is not said.
  if (!input.has_rows) return {{{{Kind::kOther}}}};
  // Old exporters declare a scalar where they mean any shape.
  if (input.shape.rank() < 1) return {{{Extent::Rows(), {Kind::kWidth}}}};
  Sketch sketch{ExtentsOf(input.shape, {Kind::kWidth})};
  if (sketch.shape[0].kind != Kind::kWidth) return sketch;
  return {.shape = sketch.shape.With(0, Extent::Rows()), .content = Content::kData};
}

Sketch SketchConstant(const Tensor& constant) {
  if (!constant.has_value()) return {};
  Sketch sketch{.shape = ExtentsOf(PartialShape(constant.shape())), .content = Content::kConstant};
  const auto hold = [&](auto values) {
    std::vector<Extent> numbers;
    for (const int64_t value : values) numbers.push_back(Extent::Fixed(value));
    sketch.numbers = Extents::All(std::move(numbers));
  };
  if (constant.rank() <= 1 && constant.dtype() == DType::kInt32) hold(constant.Values<int32_t>());
  if (constant.rank() <= 1 && constant.dtype() == DType::kInt64) hold(constant.Values<int64_t>());
  return sketch;
}

// The handle of a variable stands for its value. One that starts empty is meant to grow.
Sketch SketchVariable(const IrNode& node) {
  const auto* shape = node.attrs->FindAs<PartialShape>("shape");
  return shape == nullptr || std::ranges::count(shape->dims(), 0) > 0 ? Sketch() : Sketch{ExtentsOf(*shape)};
}

class Tracer {
 public:
  Tracer() {
    AddByOp(ArraySketchRules(), rules_);
    AddByOp(MathSketchRules(), rules_);
    AddByOp<Listing>(kListings, listings_);
  }

  Sketch& Of(const IrNode& node, int output) {
    std::vector<Sketch>& sketches = sketches_[&node];
    sketches.resize(node.output_types.size());
    return sketches[output];
  }

  void Visit(const IrNode& node) {
    if (node.output_types.empty()) return;
    SketchedNode sketched{node};
    for (const Value input : node.inputs) sketched.inputs.push_back(&Of(*input.node, input.index));
    if (node.is_constant()) {
      Of(node, 0) = SketchConstant(node.constant);
    } else if (node.Is("Const")) {
      Of(node, 0) = {.shape = ExtentsOf(node.Attributes().Constant("value").shape), .content = Content::kConstant};
    } else if (node.Is("VarHandleOp") || node.Is("VariableV2")) {
      Of(node, 0) = SketchVariable(node);
    } else if (node.Has(kForwardsInputs)) {
      for (int i = 0; i < std::ssize(node.inputs); ++i) Of(node, i) = sketched[i];
    } else if (listings_.contains(node.op->name)) {
      List(sketched);
    } else if (const auto found = rules_.find(node.op->name); found != rules_.end()) {
      Of(node, 0) = found->second->sketch(sketched);
      for (int i = 1; found->second->is_for_all_outputs && i < std::ssize(node.output_types); ++i)
        Of(node, i) = Of(node, 0);
    } else if (node.inputs.size() == 1 && std::ranges::count(kElementwiseFamilies, node.op->family) > 0) {
      Of(node, 0) = SketchElementwise(sketched);
    }
  }

 private:
  void List(const SketchedNode& sketched) {
    const IrNode& node = sketched.node;
    const std::string_view op = node.op->name;
    for (auto [entry, end] = listings_.equal_range(op); entry != end; ++entry) {
      const Listing& listing = *entry->second;
      Extents shape{{{listing.length}}};
      if (listing.rank > 0) shape = shape.Before(listing.rank);
      for (const std::string_view name : SplitText(listing.outputs, ' ')) {
        const OpSignature::Range range = node.op->parsed.OutputRange(name, *node.attrs);
        for (int i = 0; i < range.count; ++i) Of(node, range.first + i) = {shape};
      }
    }
    const bool splits = op.starts_with("StringSplit"), numbers_values = op.starts_with("Unique");
    if (splits) Of(node, 2).numbers = Extents::All({sketched.shape(0)[0], {}});
    if (numbers_values) Of(node, 1).shape = sketched.shape(0);
    // Only the n-grams of a ragged tensor are listed end to end.
    if (op == "TFText>NgramsStringJoin" && node.inputs.size() > 1) Of(node, 0) = {Extents::All({Extent{Kind::kItems}})};
    // The second output is the words, or the number of each element's value.
    if ((splits || numbers_values) && sketched[0].content == Content::kData) Of(node, 1).content = Content::kData;
  }

  std::multimap<std::string_view, const SketchRule*> rules_;
  std::multimap<std::string_view, const Listing*> listings_;
  NodeTable<std::vector<Sketch>> sketches_;
};

bool LacksRows(Extent length, std::span<const DeclaredInput> arguments) {
  if (!length.is_fixed()) return length.is_known() && length != Extent::Rows();
  // A model may be meant for batches of one row, or of the length that it declares.
  return length.number != 1 && std::ranges::none_of(arguments, [&](const DeclaredInput& input) {
           return input.has_rows && input.shape.rank() > 0 && input.shape.dims()[0] == length.number;
         });
}

}  // namespace

std::vector<bool> FindResultsWithoutRows(const IrGraph& graph, std::span<const DeclaredInput> arguments) {
  if (graph.results.empty()) return {};
  Tracer tracer;
  for (size_t i = 0; i < arguments.size(); ++i) tracer.Of(*graph.arguments[i], 0) = SketchInput(arguments[i]);
  for (const IrNode* node : graph.nodes) tracer.Visit(*node);
  std::vector<bool> lacks_rows;
  for (const Value result : graph.results)
    lacks_rows.push_back(LacksRows(tracer.Of(*result.node, result.index).shape[0], arguments));
  return lacks_rows;
}

}  // namespace plateau::core
