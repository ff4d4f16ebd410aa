// The sketches of ops that compute.
#include <algorithm>
#include <functional>

#include "base/text.h"
#include "compile/sketch.h"

namespace plateau::core {
namespace {

using Kind = Extent::Kind;
using Content = Sketch::Content;

Extents Broadcast(const Extents& a, const Extents& b) {
  if (a.has_size(0)) return b;
  if (b.has_size(0)) return a;
  // Without both ranks, either operand may supply the first axis.
  if (!a.is_complete || !b.is_complete) return a[0] == b[0] ? Extents{{a[0]}} : Extents();
  Extents shape = a.size() > b.size() ? a : b;
  for (int64_t back = 1; back <= std::min(a.size(), b.size()); ++back)
    shape.leading[shape.size() - back] = Common(a[a.size() - back], b[b.size() - back]);
  return shape;
}

Sketch Broadcasting(const SketchedNode& n) {
  Sketch result{Extents::All({})};
  bool has_data = false, has_more = false;
  for (const Sketch* input : n.inputs) {
    result.shape = Broadcast(result.shape, input->shape);
    has_data |= input->content == Content::kData;
    has_more |= input->content != Content::kData && input->content != Content::kConstant;
  }
  if (has_data && !has_more) result.content = Content::kData;
  return result;
}

template <auto kCombine>
Sketch Arithmetic(const SketchedNode& n) {
  Sketch result = Broadcasting(n);
  const Extents &a = n[0].numbers, &b = n[1].numbers;
  if (!a.is_complete || !b.is_complete || a.size() == 0 || b.size() == 0) return result;
  result.numbers = a.size() > b.size() ? a : b;
  for (int64_t i = 0; i < result.numbers.size(); ++i)
    result.numbers.leading[i] = kCombine(a[a.size() == 1 ? 0 : i], b[b.size() == 1 ? 0 : i]);
  return result;
}

Sketch Minimum(const SketchedNode& n) {
  Sketch result = Arithmetic<Least>(n);
  // This is how tf.math.bincount is held to one length, as when it counts the items of each row.
  const IrNode& other = *n.node.inputs[1].node;
  if (result.shape.has_size(0) && other.Is("Maximum") && other.inputs[0] == n.node.inputs[0])
    result.numbers = n[0].numbers;
  return result;
}

Sketch Comparison(const SketchedNode& n) {
  Sketch result = Broadcasting(n);
  if (n[1].content == Content::kConstant) result.hot_count = n[0].hot_count;
  if (n[0].content == Content::kConstant) result.hot_count = n[1].hot_count;
  // The test that a tensor is not empty. What it gives for an empty one does not matter here.
  const Extent count = n[0].numbers[0];
  if (n.node.Is("Greater") && result.shape.has_size(0) && count.is_known() && !count.is_fixed() && n.Integer(1) == 0)
    result.numbers = Extents::All({Extent::Fixed(1)});
  return result;
}

Sketch Cast(const SketchedNode& n) {
  Sketch result = n[0];
  const DType dtype = n.node.output_types[0].dtype;
  if (dtype != DType::kInt32 && dtype != DType::kInt64) result.numbers = {};
  return result;
}

Sketch Select(const SketchedNode& n) { return {Broadcast(n.shape(1), n.shape(2))}; }

Sketch Reduce(const SketchedNode& n) {
  const std::optional<std::vector<int64_t>> given = n.Integers(1);
  if (!given) return {};
  Sketch result{n.shape(0)};
  const std::vector<int64_t> axes = result.shape.ResolveFromLast(*given);
  const bool keeps_dims = n.attrs().Has("keep_dims") && n.attrs().Bool("keep_dims");
  for (const int64_t axis : axes)
    result.shape = keeps_dims ? result.shape.With(axis, Extent::Fixed(1)) : result.shape.Without(axis);
  // The place of a row's largest value is data, and the place of the largest row is not.
  const bool gives_places = n.node.op->name.find("Arg") != std::string_view::npos;
  if (n[0].content == Content::kData && (!gives_places || std::ranges::count(axes, 0) == 0))
    result.content = Content::kData;
  if (!result.shape.has_size(0)) return result;
  if (n.node.Is("Prod")) result.numbers = Extents::All({n[0].numbers.Product()});
  if (result.content == Content::kData) result.numbers = Extents::All({{Kind::kItems}});
  return result;
}

Sketch Cumsum(const SketchedNode& n) {
  const bool is_of_rows = n.shape(0).has_size(1) && n.shape(0)[0] == Extent::Rows();
  return {.shape = n.shape(0), .content = is_of_rows ? Content::kOffsets : Content::kUnknown};
}

Sketch Range(const SketchedNode& n) {
  return {Extents::All({n.Integer(2) == 1 ? n[1].numbers[0] - n[0].numbers[0] : Extent()})};
}

Sketch LinSpace(const SketchedNode& n) { return {Extents::All({n[2].numbers[0]})}; }

Sketch MatMul(const SketchedNode& n) {
  return {Extents::All(
      {n.shape(0)[n.attrs().Bool("transpose_a") ? 1 : 0], n.shape(1)[n.attrs().Bool("transpose_b") ? 0 : 1]})};
}

Sketch BatchMatMul(const SketchedNode& n) {
  const Extents &a = n.shape(0), &b = n.shape(1);
  if (!a.is_complete || !b.is_complete) return {};
  const Extents matrix =
      Extents::All({a[a.Resolve(n.attrs().Bool("adj_x") ? -1 : -2)], b[b.Resolve(n.attrs().Bool("adj_y") ? -2 : -1)]});
  return {Joined(Broadcast(a.Before(a.size() - 2), b.Before(b.size() - 2)), matrix)};
}

Sketch Einsum(const SketchedNode& n) {
  const std::string_view equation = n.attrs().Text("equation");
  const size_t arrow = equation.find("->");
  constexpr size_t kLongest = 64;
  if (arrow == std::string_view::npos || equation.size() > kLongest ||
      equation.find_first_of(". ") != std::string_view::npos) {
    return {};
  }
  const std::vector<std::string_view> operands = SplitText(equation.substr(0, arrow), ',');
  if (operands.size() != n.inputs.size()) return {};
  std::vector<Extent> shape;
  for (const char label : equation.substr(arrow + 2)) {
    Extent& extent = shape.emplace_back(Extent::Fixed(1));
    for (size_t i = 0; i < operands.size(); ++i) {
      if (const size_t axis = operands[i].find(label); axis != std::string_view::npos)
        extent = Common(extent, n.shape(i)[static_cast<int64_t>(axis)]);
    }
  }
  return {Extents::All(shape)};
}

Sketch TopK(const SketchedNode& n) {
  return {n.shape(0).With(-1, n.node.Is("TopK") ? Extent::Fixed(n.attrs().Int("k")) : n[1].numbers[0])};
}

template <size_t kInput>
Sketch KeepFirstAxis(const SketchedNode& n) {
  return {{{n.shape(kInput)[0]}}};
}

Sketch Lookup(const SketchedNode& n) {
  // In other tables a key or a value may be a vector.
  const IrNode& table = *n.node.inputs[0].node;
  const bool is_plain = table.Is("HashTable") || table.Is("HashTableV2");
  return {.shape = is_plain ? n.shape(1) : Extents{{n.shape(1)[0]}},
          .content = n[1].content == Content::kData ? Content::kData : Content::kUnknown};
}

// Most ids of segments are the numbers of rows, which the graph has worked out. Those of a request are not.
template <size_t kIds>
Sketch Segments(const SketchedNode& n) {
  return {n.shape(0).With(0, n[kIds].content == Content::kData ? Extent{Kind::kItems} : Extent())};
}

template <size_t kCount>
Sketch CountedSegments(const SketchedNode& n) {
  return {{{n[kCount].numbers[0]}}};
}

Sketch Bincount(const SketchedNode& n) {
  const Extent bins = n[1].numbers[0];
  return {n.node.Is("Bincount") ? Extents::All({bins}) : n.shape(0).With(-1, bins)};
}

Sketch UnicodeEncode(const SketchedNode& n) { return {Extents::All({n.shape(1)[0] - Extent::Fixed(1)})}; }

Sketch Scalar(const SketchedNode&) { return {Extents::All({})}; }
Sketch Nothing(const SketchedNode&) { return {}; }

constexpr SketchRule kRules[] = {
    {"Add AddV2", Arithmetic<std::plus<Extent>{}>},
    {"Sub", Arithmetic<std::minus<Extent>{}>},
    {"Mul", Arithmetic<std::multiplies<Extent>{}>},
    {"Div FloorDiv _IntegerJitDiv _IntegerJitFloorDiv", Arithmetic<std::divides<Extent>{}>},
    {"Maximum", Arithmetic<Greatest>},
    {"Minimum", Minimum},
    {"Equal Greater GreaterEqual Less LessEqual NotEqual", Comparison},
    {"AddN Atan2 BitwiseAnd BitwiseOr BitwiseXor ClipByValue Complex DivNoNan FloorMod LeftShift LogicalAnd LogicalOr "
     "Mod MulNoNan Pow RealDiv RightShift SelectV2 SquaredDifference StringJoin Substr TruncateDiv TruncateMod Xdivy "
     "Xlog1py Xlogy _IntegerJitFloorMod _IntegerJitMod _IntegerJitTruncateDiv _IntegerJitTruncateMod",
     Broadcasting},
    {"BiasAdd BiasAddV1 Cumprod CumulativeLogsumexp FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 RegexFullMatch "
     "RegexReplace",
     SketchElementwise},
    {"Cast _SaturatingCast", Cast},
    {"Select", Select},
    {"All Any ArgMax ArgMin EuclideanNorm Max Mean Min Prod ReduceJoin Sum _FloatJitArgMax _FloatJitArgMin", Reduce},
    {"Cumsum", Cumsum},
    {"Range", Range},
    {"LinSpace", LinSpace},
    {"MatMul SparseMatMul", MatMul},
    {"BatchMatMul BatchMatMulV2 BatchMatMulV3", BatchMatMul},
    {"Einsum", Einsum},
    {"TopK TopKV2 _FloatJitTopKV2", TopK, true},
    {"AvgPool AvgPool3D Conv2D Conv3D DepthwiseConv2dNative FractionalAvgPool FractionalMaxPool MaxPool "
     "MaxPool3D MaxPoolV2 MaxPoolWithArgmax ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor",
     KeepFirstAxis<0>},
    {"CropAndResize", KeepFirstAxis<1>},
    {"LookupTableFind LookupTableFindV2", Lookup},
    {"SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", Segments<1>},
    {"SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum", Segments<2>},
    {"SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2 UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin "
     "UnsortedSegmentProd UnsortedSegmentSum",
     CountedSegments<2>},
    {"SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments",
     CountedSegments<3>},
    {"Bincount DenseBincount", Bincount},
    {"UnicodeEncode", UnicodeEncode},
    {"L2Loss StringFormat", Scalar},
    {"ApproxTopK BiasAddGrad", Nothing},
};

}  // namespace

std::span<const SketchRule> MathSketchRules() { return kRules; }

Sketch SketchElementwise(const SketchedNode& n) {
  return {.shape = n.shape(0), .content = n[0].content == Content::kData ? Content::kData : Content::kUnknown};
}

}  // namespace plateau::core
