// Reducing the rows that share a segment id.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/complex.h"
#include "ops/array/combine.h"
#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/math/nan_in_extremes.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using enum Combine;

// What the sum of a segment of n rows is divided by.
enum class Divisor : uint8_t { kOne, kCount, kRootOfCount };

using DivideRow = void (*)(Tensor& tensor, int64_t row, int64_t width, int64_t count);

template <class T>
void DivideBy(std::span<T> values, T divisor) {
  size_t i = 0;
  if constexpr (std::is_same_v<T, float>) {
    // Blocks of a fixed length are what the compiler vectorises at -O2.
    for (; i + 4 <= values.size(); i += 4) {
      for (size_t k = 0; k < 4; ++k) values[i + k] /= divisor;
    }
  }
  for (; i < values.size(); ++i) values[i] /= divisor;
}

DivideRow FindDivideRow(Divisor divisor, DType dtype) {
  if (divisor == Divisor::kOne) return nullptr;
  if (divisor == Divisor::kRootOfCount) {
    return VisitType(FloatTypes(), dtype, []<class T>() -> DivideRow {
      return [](Tensor& tensor, int64_t row, int64_t width, int64_t count) {
        DivideBy(tensor.MutableValues<T>().subspan(row * width, width), std::sqrt(static_cast<T>(count)));
      };
    });
  }
  return VisitType(Join<RealTypes, Types<Complex64, Complex128>>(), dtype, []<class T>() -> DivideRow {
    return [](Tensor& tensor, int64_t row, int64_t width, int64_t count) {
      const auto by = static_cast<T>(static_cast<int32_t>(std::min<int64_t>(count, INT32_MAX)));
      DivideBy(tensor.MutableValues<T>().subspan(row * width, width), by);
    };
  });
}

int64_t SegmentCount(KernelContext& c, int input) {
  const int64_t count = c.Index(input, "num_segments");
  if (count < 0) throw InvalidArgument("num_segments: expected 0 or more, got {}", count);
  return count;
}

// Returns the number of segments up to the last id.
int64_t RequireSorted(std::span<const int64_t> ids) {
  for (const size_t i : Paced(ids.size())) {
    const int64_t lowest = i == 0 ? 0 : ids[i - 1];
    if (ids[i] < lowest) throw InvalidArgument("segment_ids[{}]: expected {} or more, got {}", i, lowest, ids[i]);
  }
  return ids.empty() ? 0 : CheckedAdd(ids.back(), 1);
}

// Columns before `vectorised` pass over a NaN, and the rest start anew from it.
template <class T, class Choose>
void FoldExtreme(const T* __restrict row, T* __restrict out, int64_t vectorised, int64_t width, Choose choose) {
  int64_t i = 0;
  for (; i < vectorised; i += 4) {
    // Blocks of a fixed length are what the compiler vectorises at -O2.
    for (int k = 0; k < 4; ++k) out[i + k] = choose(out[i + k], row[i + k]);
  }
  for (; i < width; ++i) out[i] = choose(row[i], out[i]);
}

// What TensorFlow makes of a NaN in a sorted segment depends on its column. A segment of one row is that row.
template <class T>
void FloatExtremes(Combine how, const Tensor& data, std::span<const int64_t> rows, Tensor& output,
                   std::span<const int64_t> ids, int64_t width) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  const int64_t vectorised = VectorisedCount<T>(width);
  for (const size_t i : Paced(ids.size())) {
    const T* row = data.Values<T>().data() + rows[i] * width;
    T* out = output.MutableValues<T>().data() + ids[i] * width;
    const bool is_first = i == 0 || ids[i - 1] != ids[i], is_last = i + 1 == ids.size() || ids[i + 1] != ids[i];
    if (is_first && is_last) {
      std::copy_n(row, width, out);
      continue;
    }
    if (is_first) std::fill_n(out, width, how == kMinOrNew ? kInfinity : -kInfinity);
    if (how == kMinOrNew) {
      FoldExtreme(row, out, vectorised, width, [](T a, T b) { return std::min(a, b); });
    } else {
      FoldExtreme(row, out, vectorised, width, [](T a, T b) { return std::max(a, b); });
    }
  }
}

// Combines row `rows[i]` of input 0 into segment `ids[i]`. An empty segment is 1 for a product, and otherwise 0.
void ReduceSorted(KernelContext& c, Combine how, DivideRow divide, std::span<const int64_t> rows,
                  std::span<const int64_t> ids, int64_t segments) {
  const Tensor& data = c.Input(0);
  Tensor& output = c.Output(0, data.dtype(), data.shape().WithDim(0, segments));
  FillIdentity(how == kMultiply ? kMultiply : kAdd, output);
  if (output.size() == 0 || ids.empty()) return;
  const int64_t width = output.size() / segments;
  c.run().ParallelFor(segments, (std::ssize(ids) / segments + 1) * width, [&](int64_t begin, int64_t end) {
    const auto first = std::lower_bound(ids.begin(), ids.end(), begin), last = std::lower_bound(first, ids.end(), end);
    const std::span<const int64_t> to(first, last), from = rows.subspan(first - ids.begin(), to.size());
    const bool is_extreme = how == kMinOrNew || how == kMaxOrNew;
    if (is_extreme && data.dtype() == DType::kFloat32) return FloatExtremes<float>(how, data, from, output, to, width);
    if (is_extreme && data.dtype() == DType::kFloat64) return FloatExtremes<double>(how, data, from, output, to, width);
    if (is_extreme) CombineRows(kAssign, data, from, output, to, width);
    CombineRows(how, data, from, output, to, width);
    if (divide == nullptr) return;
    Pace pace;
    for (int64_t start = 0, i = 1; i <= std::ssize(to); ++i) {
      pace.Step();
      if (i < std::ssize(to) && to[i] == to[start]) continue;
      if (i - start > 1) divide(output, to[start], width, i - start);
      start = i;
    }
  });
}

template <Combine kHow, Divisor kDivisor = Divisor::kOne>
Kernel PrepareSorted(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [divide = FindDivideRow(kDivisor, attrs.Type("T"))](KernelContext& c) {
    RequireMinRank(c.Input(0), "data", 1);
    RequireShape(c.Input(1), "segment_ids", {c.Input(0).dim(0)});
    const std::span<const int64_t> ids = c.Indices(1);
    const std::span<int64_t> rows = c.Scratch<int64_t>(std::ssize(ids));
    PacedIota(rows.begin(), rows.end(), int64_t{0});
    ReduceSorted(c, kHow, divide, rows, ids, RequireSorted(ids));
  };
}

// Rows with a negative id are dropped, and an empty segment is the identity of the reduction.
template <Combine kHow>
Kernel PrepareUnsorted(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [](KernelContext& c) {
    const Tensor& data = c.Input(0);
    const Shape& id_shape = c.Input(1).shape();
    if (data.rank() < id_shape.rank() || data.shape().Slice(0, id_shape.rank()) != id_shape) {
      throw InvalidArgument("data: expected a shape that starts with {}, got {}", id_shape, data.shape());
    }
    const int64_t segments = SegmentCount(c, 2);
    const Shape row_shape = data.shape().Slice(id_shape.rank(), data.rank());
    Tensor& output = c.Output(0, data.dtype(), row_shape.WithAxisInserted(0, segments));
    FillIdentity(kHow, output);
    if (data.size() == 0) return;
    const std::span<const int64_t> ids = c.Indices(1);
    const int64_t highest = *std::max_element(ids.begin(), ids.end());
    if (highest >= segments) throw InvalidArgument("segment_ids: expected values below {}, got {}", segments, highest);
    CombineRows(kHow, data, {}, output, ids, row_shape.size());
  };
}

void RequireSparseSegmentShapes(KernelContext& c) {
  RequireMinRank(c.Input(0), "data", 1);
  RequireShape(c.Input(2), "segment_ids", c.Input(1, "indices", 1).shape());
}

template <Divisor kDivisor>
Kernel PrepareSparse(const Attrs& attrs) {
  RequireCombinable(kAdd, attrs.Type("T"));
  return [divide = FindDivideRow(kDivisor, attrs.Type("T"))](KernelContext& c) {
    RequireSparseSegmentShapes(c);
    const std::span<const int64_t> rows = c.Indices(1), ids = c.Indices(2);
    RequireInRange(rows, "indices", c.Input(0).dim(0));
    const int64_t used = RequireSorted(ids), segments = c.input_count() > 3 ? SegmentCount(c, 3) : used;
    if (used > segments) throw InvalidArgument("segment_ids: expected values below {}, got {}", segments, used - 1);
    ReduceSorted(c, kAdd, divide, rows, ids, segments);
  };
}

// Replaces each of `rows` with its place among their sorted, distinct values, which become output 1.
std::span<const int64_t> CompactRows(KernelContext& c, std::span<const int64_t> rows, int64_t& count) {
  const std::span<int64_t> distinct = c.Scratch<int64_t>(std::ssize(rows)),
                           places = c.Scratch<int64_t>(std::ssize(rows));
  PacedCopyN(rows.begin(), std::ssize(rows), distinct.begin());
  PacedSort(distinct.begin(), distinct.end());
  const auto end = std::unique(distinct.begin(), distinct.end());
  for (const size_t i : Paced(rows.size()))
    places[i] = std::lower_bound(distinct.begin(), end, rows[i]) - distinct.begin();
  count = end - distinct.begin();
  c.SetIndexOutput(1, c.Input(1).dtype(), {count}, distinct.first(count));
  return places;
}

// The second version has a row only for each index that appears.
template <Divisor kDivisor>
Kernel PrepareSparseGradient(const Attrs& attrs) {
  RequireCombinable(kAdd, attrs.Type("T"));
  return [divide = FindDivideRow(kDivisor, attrs.Type("T"))](KernelContext& c) {
    RequireSparseSegmentShapes(c);
    const Shape& shape = c.Input(0).shape();
    int64_t count = SegmentCount(c, 3);
    std::span<const int64_t> rows = c.Indices(1);
    const std::span<const int64_t> ids = c.Indices(2);
    RequireInRange(rows, "indices", count);
    RequireInRange(ids, "segment_ids", shape[0]);
    if (c.output_count() > 1) rows = CompactRows(c, rows, count);
    Tensor& output = c.ZeroOutput(0, c.Input(0).dtype(), shape.WithDim(0, count));
    if (output.size() == 0) return;

    const int64_t width = output.size() / count;
    Tensor gradient = Copy(c.run().workspace, c.Input(0));
    const std::span<int64_t> sizes = c.Scratch<int64_t>(shape[0]);
    PacedFill(sizes, 0);
    for (const int64_t id : Paced(ids)) ++sizes[id];
    Pace pace;
    for (int64_t id = 0; id < shape[0] && divide != nullptr; ++id) {
      pace.Step();
      divide(gradient, id, width, std::max<int64_t>(sizes[id], 1));
    }
    CombineRows(kAdd, gradient, ids, output, rows, width);
    gradient.Recycle(c.run().workspace);
  };
}

void SegmentsShape(ShapeContext& c) { c.Set(With(c.DimsOf(0), 0, c.input_count() > 3 ? c.Length(3) : kUnknown)); }

void CountedShape(ShapeContext& c) { c.Set(Inserting(From(c.DimsOf(0), std::ssize(c.DimsOf(1))), 0, c.Length(2))); }

constexpr OpDef kOps[] = {
    {"SegmentSum", "data: T, segment_ids: Tindices -> output: T", PrepareSorted<kAdd>, kWidensHalves, SegmentsShape},
    {"SegmentMean", "data: T, segment_ids: Tindices -> output: T", PrepareSorted<kAdd, Divisor::kCount>, kWidens,
     SegmentsShape},
    {"SegmentProd", "data: T, segment_ids: Tindices -> output: T", PrepareSorted<kMultiply>, kWidensHalves,
     SegmentsShape},
    {"SegmentMin", "data: T, segment_ids: Tindices -> output: T", PrepareSorted<kMinOrNew>, kWidensHalves,
     SegmentsShape},
    {"SegmentMax", "data: T, segment_ids: Tindices -> output: T", PrepareSorted<kMaxOrNew>, kWidensHalves,
     SegmentsShape},
    {"SegmentSumV2", "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kAdd>, kWidensHalves, CountedShape},
    {"SegmentProdV2", "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kMultiply>, kWidensHalves, CountedShape},
    {"SegmentMinV2", "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kMinOrNew>, kPure, CountedShape},
    {"SegmentMaxV2", "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kMaxOrNew>, kPure, CountedShape},
    {"UnsortedSegmentSum",
     "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kAdd>, kWidensHalves, CountedShape},
    {"UnsortedSegmentProd",
     "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kMultiply>, kWidensHalves, CountedShape},
    {"UnsortedSegmentMin",
     "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kMinOrNew>, kPure, CountedShape},
    {"UnsortedSegmentMax",
     "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T; Tnumsegments = int32",
     PrepareUnsorted<kMaxOrNew>, kPure, CountedShape},
    {"SparseSegmentSum",
     "data: T, indices: Tidx, segment_ids: Tsegmentids -> output: T; Tidx = int32, Tsegmentids = int32, "
     "sparse_gradient = false",
     PrepareSparse<Divisor::kOne>, kWidensHalves, SegmentsShape},
    {"SparseSegmentMean",
     "data: T, indices: Tidx, segment_ids: Tsegmentids -> output: T; Tidx = int32, Tsegmentids = int32, "
     "sparse_gradient = false",
     PrepareSparse<Divisor::kCount>, kWidensHalves, SegmentsShape},
    {"SparseSegmentSqrtN",
     "data: T, indices: Tidx, segment_ids: Tsegmentids -> output: T; Tidx = int32, Tsegmentids = int32, "
     "sparse_gradient = false",
     PrepareSparse<Divisor::kRootOfCount>, kWidensHalves, SegmentsShape},
    {"SparseSegmentSumWithNumSegments",
     "data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments -> output: T; Tidx = int32, "
     "Tnumsegments = int32, Tsegmentids = int32, sparse_gradient = false",
     PrepareSparse<Divisor::kOne>, kWidensHalves, SegmentsShape},
    {"SparseSegmentMeanWithNumSegments",
     "data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments -> output: T; Tidx = int32, "
     "Tnumsegments = int32, Tsegmentids = int32, sparse_gradient = false",
     PrepareSparse<Divisor::kCount>, kWidensHalves, SegmentsShape},
    {"SparseSegmentSqrtNWithNumSegments",
     "data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments -> output: T; Tidx = int32, "
     "Tnumsegments = int32, Tsegmentids = int32, sparse_gradient = false",
     PrepareSparse<Divisor::kRootOfCount>, kWidensHalves, SegmentsShape},
    {"SparseSegmentSumGrad",
     "grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: int32 -> output: T; Tidx = int32, Tsegmentids = "
     "int32",
     PrepareSparseGradient<Divisor::kOne>, kWidensHalves},
    {"SparseSegmentMeanGrad",
     "grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: int32 -> output: T; Tidx = int32, Tsegmentids = "
     "int32",
     PrepareSparseGradient<Divisor::kCount>, kWidensHalves},
    {"SparseSegmentSqrtNGrad",
     "grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: int32 -> output: T; Tidx = int32, Tsegmentids = "
     "int32",
     PrepareSparseGradient<Divisor::kRootOfCount>, kWidensHalves},
    {"SparseSegmentSumGradV2",
     "grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: int32 -> output: T, sorted_unique_indices: "
     "Tidx; Tidx = int32, Tsegmentids = int32",
     PrepareSparseGradient<Divisor::kOne>, kWidensHalves},
    {"SparseSegmentMeanGradV2",
     "grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: int32 -> output: T, sorted_unique_indices: "
     "Tidx; Tidx = int32, Tsegmentids = int32",
     PrepareSparseGradient<Divisor::kCount>, kWidensHalves},
    {"SparseSegmentSqrtNGradV2",
     "grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: int32 -> output: T, sorted_unique_indices: "
     "Tidx; Tidx = int32, Tsegmentids = int32",
     PrepareSparseGradient<Divisor::kRootOfCount>, kWidensHalves},
};
const OpFamily kFamily("Segments and counts", kOps);

}  // namespace
}  // namespace plateau::core
