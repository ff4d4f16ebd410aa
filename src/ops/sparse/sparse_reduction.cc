// Reducing a sparse tensor along axes. Only the values that it has take part, not the zeros between them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/array/combine.h"
#include "ops/array/move.h"
#include "ops/math/nan_in_extremes.h"
#include "ops/op.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

// What is left of a sparse tensor's indices and shape without the reduced axes. The indices may repeat.
struct Remainder {
  Remainder(KernelContext& c, const SparseInput& sparse, bool keep_dims) {
    if (c.Input(3).rank() > 1)
      throw InvalidArgument("reduction_axes: expected a scalar or a vector, got {}", c.Input(3));
    const Shape whole(sparse.dims());
    uint32_t reduced = 0;
    for (const int32_t axis : c.Input(3).Values<int32_t>()) reduced |= 1U << NormalizeAxis(axis, whole.rank());
    int axes[kMaxRank];
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if ((reduced >> axis & 1) && !keep_dims) continue;
      axes[shape.rank()] = axis;
      shape.Append((reduced >> axis & 1) ? 1 : whole[axis]);
    }
    indices = c.Scratch<int64_t>(sparse.size() * shape.rank());
    Pace pace;
    for (int64_t i = 0, at = 0; i < sparse.size(); ++i) {
      pace.Step();
      for (const int axis : std::span(axes, shape.rank()))
        indices[at++] = (reduced >> axis & 1) ? 0 : sparse.Index(i)[axis];
    }
  }

  Coordinates Index(int64_t i) const { return indices.subspan(i * shape.rank(), shape.rank()); }

  Shape shape;
  std::span<int64_t> indices;
};

// With NaN a maximum depends on the order of its values, which is that of their indices.
template <class T>
void RedoMaximaWithNaN(KernelContext& c, const SparseInput& sparse, std::span<const int64_t> places, Tensor& maxima) {
  const std::span<const T> values = sparse.values().Values<T>();
  if (std::ranges::none_of(values, [](T value) { return std::isnan(value); })) return;
  const std::span<int64_t> order = c.Scratch<int64_t>(sparse.size());
  PacedIota(order.begin(), order.end(), 0);
  PacedSort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return places[a] != places[b] ? places[a] < places[b] : std::is_lt(Compare(sparse.Index(a), sparse.Index(b)));
  });
  const std::span<T> group = c.Scratch<T>(sparse.size());
  Pace pace;
  for (size_t i = 0, count = 0; i < order.size(); ++i) {
    pace.Step();
    group[count++] = values[order[i]];
    if (i + 1 < order.size() && places[order[i + 1]] == places[order[i]]) continue;
    maxima.MutableValues<T>()[places[order[i]]] = MaximumAsEigen<T>(group.first(std::exchange(count, 0)));
  }
}

void ReduceInto(KernelContext& c, Combine how, const SparseInput& sparse, std::span<const int64_t> places,
                Tensor& zeros) {
  if (how == Combine::kMax) ScatterRows(sparse.values(), places, 1, zeros);
  CombineRows(how, sparse.values(), {}, zeros, places, 1);
  if (how == Combine::kMax && zeros.dtype() == DType::kFloat32) RedoMaximaWithNaN<float>(c, sparse, places, zeros);
  if (how == Combine::kMax && zeros.dtype() == DType::kFloat64) RedoMaximaWithNaN<double>(c, sparse, places, zeros);
}

template <Combine kHow>
Kernel PrepareReduceToDense(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [keep_dims = attrs.Bool("keep_dims")](KernelContext& c) {
    const SparseInput sparse(c, 0);
    const Remainder rest(c, sparse, keep_dims);
    const std::span<int64_t> places = c.Scratch<int64_t>(sparse.size());
    for (const int64_t i : Paced(sparse.size())) places[i] = FlatIndex(rest.Index(i), rest.shape.dims());
    ReduceInto(c, kHow, sparse, places, c.ZeroOutput(0, sparse.values().dtype(), rest.shape));
  };
}

template <Combine kHow>
Kernel PrepareReduceToSparse(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [keep_dims = attrs.Bool("keep_dims")](KernelContext& c) {
    const SparseInput sparse(c, 0);
    const Remainder rest(c, sparse, keep_dims);
    const std::span<int64_t> places = c.Scratch<int64_t>(sparse.size()), firsts = c.Scratch<int64_t>(sparse.size());
    int64_t count = 0;
    for (const int64_t i : SortedOrder(c, rest.indices, sparse.size(), rest.shape.rank())) {
      if (count == 0 || std::is_neq(Compare(rest.Index(i), rest.Index(firsts[count - 1])))) firsts[count++] = i;
      places[i] = count - 1;
    }
    OutputIndices(c, 0, rest.indices, rest.shape.rank(), firsts.first(count));
    ReduceInto(c, kHow, sparse, places, c.ZeroOutput(1, sparse.values().dtype(), {count}));
    c.SetVectorOutput(2, rest.shape.dims());
  };
}

template <class T>
void Softmax(std::span<T> row) {
  const T highest = *std::max_element(row.begin(), row.end());
  T sum = 0;
  for (T& value : Paced(row)) {
    value = std::exp(value - highest);
    sum += value;
  }
  for (T& value : Paced(row)) value /= sum;
}

// As in TensorFlow, the results come in row-major order even if the indices do not.
Kernel PrepareSparseSoftmax(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const SparseInput sparse(c, 0);
    if (sparse.rank() < 2)
      throw InvalidArgument("sp_shape: expected rank 2 or more, got {}", ListToString(sparse.dims()));
    const std::span<const int64_t> order = SortedOrder(c, sparse.indices(), sparse.size(), sparse.rank());
    Tensor& output = c.Output(0, kDTypeOf<T>, {sparse.size()});
    GatherRows(c.run(), sparse.values(), order, 1, output);
    const auto row = [&](int64_t i) { return sparse.Index(order[i]).first(sparse.rank() - 1); };
    Pace pace;
    for (int64_t first = 0, i = 1; i <= sparse.size(); ++i) {
      pace.Step();
      if (i < sparse.size() && std::is_eq(Compare(row(i), row(first)))) continue;
      Softmax(output.MutableValues<T>().subspan(first, i - first));
      first = i;
    }
  });
}

constexpr OpDef kOps[] = {
    {"SparseReduceSum",
     "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output: T; keep_dims = false",
     PrepareReduceToDense<Combine::kAdd>, kWidensHalves},
    {"SparseReduceMax",
     "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output: T; keep_dims = false",
     PrepareReduceToDense<Combine::kMax>, kWidensHalves},
    {"SparseReduceSumSparse",
     "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output_indices: int64, "
     "output_values: T, output_shape: int64; keep_dims = false",
     PrepareReduceToSparse<Combine::kAdd>, kWidensHalves},
    {"SparseReduceMaxSparse",
     "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output_indices: int64, "
     "output_values: T, output_shape: int64; keep_dims = false",
     PrepareReduceToSparse<Combine::kMax>, kWidensHalves},
    {"SparseSoftmax", "sp_indices: int64, sp_values: T, sp_shape: int64 -> output: T", PrepareSparseSoftmax,
     kWidensHalves},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
