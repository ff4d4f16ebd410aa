// The largest elements of each row.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/nn/heap_ranking.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "simd/rank.h"

namespace plateau::core {
namespace {

// The position of the first NaN, or the size of the row.
template <class T>
size_t FindNaN(std::span<const T> row) {
  if constexpr (std::is_floating_point_v<T>) {
    // Blocks of a fixed length are what the compiler vectorises at -O2.
    constexpr size_t kBlock = 16;
    size_t i = 0;
    for (int found = 0; i + kBlock <= row.size(); i += kBlock) {
      for (size_t k = 0; k < kBlock; ++k) found |= std::isnan(row[i + k]);
      if (found != 0) break;
    }
    while (i < row.size() && !std::isnan(row[i])) ++i;
    return i;
  }
  return row.size();
}

// Leaves the positions of the k largest elements at the front of `order`: if `sorted`, largest first and equals by
// position.
template <class T>
void RankRow(std::span<const T> row, int64_t k, bool sorted, bool may_have_nan, std::span<int32_t> order) {
  const int64_t width = std::ssize(row);
  const size_t nan = may_have_nan ? FindNaN(row) : row.size();
  if (k > 1 && k < width && (!sorted || nan < row.size())) return KeepLargestInHeap(row, k, sorted, order);
  if constexpr (std::is_floating_point_v<T>) {
    if (nan < row.size() && k > 1) return SortWithNaN(row.data(), static_cast<int32_t>(nan), order);
    if (nan < row.size()) {
      order[0] = PlaceOfLargest(row);
      return;
    }
  }
  if constexpr (std::is_same_v<T, float>) {
    if (width <= simd::kMostToRank && width <= 32 * k) return simd::RankDescending(row.data(), width, order.data());
  }
  const auto before = [row](int32_t a, int32_t b) { return row[a] > row[b] || (row[a] == row[b] && a < b); };
  const auto first = order.begin(), end = first + width;
  PacedIota(first, end, 0);
  if (k < width) {
    std::partial_sort(first, first + k, end, Counting(before).callback());
  } else {
    PacedSort(first, end, before);
  }
}

int64_t RowWidth(const Tensor& input) {
  if (input.rank() == 0) throw InvalidArgument("input: expected rank 1 or more, got a scalar");
  if (input.shape().last() > INT32_MAX)
    throw InvalidArgument("input: a row of {} elements is too long", input.shape().last());
  return input.shape().last();
}

// Calls `visit(row, order)` for each row of input 0, with room for a position for each of its elements, and one more.
void ForEachRow(KernelContext& c, Callback<void(int64_t, std::span<int32_t>)> visit) {
  const int64_t width = c.Input(0).shape().last(), rows = c.Input(0).size() / width, room = width + 1;
  const std::span<int32_t> orders = c.Scratch<int32_t>(room * (rows == 1 ? 1 : c.run().threads));
  c.run().ParallelForWorkers(rows, 16 * width, [&](int worker, int64_t begin, int64_t end) {
    for (const int64_t row : Paced(begin, end)) visit(row, orders.subspan(rows == 1 ? 0 : worker * room, room));
  });
}

Kernel PrepareTopK(const Attrs& attrs) {
  const int64_t fixed_k = attrs.Has("k") ? attrs.Int("k") : 0;
  const bool sorted = !attrs.Has("sorted") || attrs.Bool("sorted");
  const DType index_type = attrs.Has("index_type") ? attrs.Type("index_type") : DType::kInt32;
  return ForTypes<RealTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Tensor& input = c.Input(0);
    const int64_t width = RowWidth(input), k = c.input_count() > 1 ? c.Index(1, "k") : fixed_k;
    if (k < 0 || k > width) throw InvalidArgument("k: expected a value in [0, {}], got {}", width, k);

    const Shape shape = input.shape().WithLastDim(k);
    const std::span<T> values = c.Output<T>(0, shape);
    const std::span<int64_t> indices = c.Scratch<int64_t>(shape.size());
    if (!values.empty()) {
      // One look at many short rows is faster than a look at each.
      const bool may_have_nan = input.size() > kWorkBetweenChecks << 6 || FindNaN(input.Values<T>()) < input.size();
      ForEachRow(c, [&](int64_t row, std::span<int32_t> order) {
        const std::span<const T> elements = input.Values<T>().subspan(row * width, width);
        RankRow(elements, k, sorted, may_have_nan, order);
        InPieces(k, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            values[row * k + i] = elements[order[i]];
            indices[row * k + i] = order[i];
          }
        });
      });
    }
    c.SetIndexOutput(1, index_type, shape, indices);
  });
}

Kernel PrepareNthElement(const Attrs& attrs) {
  return ForTypes<RealTypes>(attrs.Type("T"), [from_largest = attrs.Bool("reverse")]<class T>(KernelContext& c) {
    const Tensor& input = c.Input(0);
    const int64_t width = RowWidth(input), n = c.Index(1, "n");
    if (n < 0 || n >= width) throw InvalidArgument("n: expected a value in [0, {}), got {}", width, n);
    const std::span<T> values = c.Output<T>(0, input.shape().WithAxisRemoved(input.rank() - 1));
    if (values.empty()) return;
    ForEachRow(c, [&](int64_t row, std::span<int32_t> order) {
      const T* elements = input.Values<T>().data() + row * width;
      // With NaN the result depends on the steps taken, and these are TensorFlow's. They stay within the row.
      const auto first = order.begin(), nth = first + (from_largest ? width - 1 - n : n);
      PacedIota(first, first + width, 0);
      std::nth_element(first, nth, first + width,
                       Counting([elements](int32_t a, int32_t b) { return elements[a] < elements[b]; }).callback());
      values[row] = elements[*nth];
    });
  });
}

// TensorFlow's CPU kernel is exact too, and takes no other attributes either.
Kernel PrepareApproxTopK(const Attrs& attrs) {
  if (attrs.Int("reduction_dimension") != -1 || !attrs.Bool("is_max_k")) {
    throw Unimplemented("only the largest elements along the last axis are supported");
  }
  return PrepareTopK(attrs);
}

// Ties count in the target's favour. A row with a value that is not finite has no top.
Kernel PrepareInTopK(const Attrs& attrs) {
  return [fixed_k = attrs.Has("k") ? attrs.Int("k") : 0](KernelContext& c) {
    const Tensor& predictions = c.Input(0, "predictions", 2);
    const int64_t rows = predictions.dim(0), width = predictions.dim(1),
                  k = c.input_count() > 2 ? c.Index(2, "k") : fixed_k;
    if (c.Input(1, "targets", 1).size() != rows)
      throw InvalidArgument("targets: expected {} elements, got {}", rows, c.Input(1).size());
    const std::span<const int64_t> targets = c.Indices(1);
    const std::span<bool> in_top = c.Output<bool>(0, {rows});
    for (const int64_t i : Paced(rows)) {
      const std::span<const float> row = predictions.Values<float>().subspan(i * width, width);
      in_top[i] = targets[i] >= 0 && targets[i] < width &&
                  std::ranges::all_of(row, [](float x) { return std::isfinite(x); }) &&
                  std::ranges::count_if(row, [&](float x) { return x > row[targets[i]]; }) < k;
    }
  };
}

void TopKShape(ShapeContext& c) {
  c.SetAll(With(c.DimsOf(0), -1, c.input_count() > 1 ? c.Length(1) : c.attrs().Int("k")));
}
void NthShape(ShapeContext& c) { c.Set(Without(c.DimsOf(0), -1)); }

constexpr OpDef kOps[] = {
    {"TopK", "input: T -> values: T, indices: int32; k, sorted = true", PrepareTopK, kWidens, TopKShape},
    {"TopKV2", "input: T, k: Tk -> values: T, indices: index_type; sorted = true, Tk = int32, index_type = int32",
     PrepareTopK, kWidens, TopKShape},
    {"ApproxTopK",
     "input: T -> values: T, indices: int32; k, reduction_dimension = -1, recall_target = 0.95, is_max_k = true, "
     "reduction_input_size_override = -1, aggregate_to_topk = true",
     PrepareApproxTopK, kWidens},
    {"NthElement", "input: T, n: int32 -> values: T; reverse = false", PrepareNthElement, kWidens, NthShape},
    {"InTopK", "predictions: float32, targets: T -> precision: bool; k, T = int32", PrepareInTopK, kPure,
     shapes::Like<1>},
    {"InTopKV2", "predictions: float32, targets: T, k: T -> precision: bool; T = int32", PrepareInTopK, kPure,
     shapes::Like<1>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
