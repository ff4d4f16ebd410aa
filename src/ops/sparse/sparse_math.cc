// Arithmetic between a sparse tensor and another, sparse or dense.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/complex.h"
#include "ops/array/combine.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

using enum Combine;
using ArithmeticTypes = Join<RealTypes, Types<Complex64, Complex128>>;

std::span<const int64_t> Iota(KernelContext& c, int64_t count) {
  const std::span<int64_t> numbers = c.Scratch<int64_t>(count);
  PacedIota(numbers.begin(), numbers.end(), int64_t{0});
  return numbers;
}

// The indices that either of two ordered sparse tensors has: inputs 0 to 2, and 3 to 5.
struct Union {
  explicit Union(KernelContext& c) : sides{SparseInput(c, 0), SparseInput(c, 3)}, rank(sides[0].rank()) {
    const auto& [a, b] = sides;
    if (rank == 0 || !std::ranges::equal(a.dims(), b.dims())) {
      throw InvalidArgument("expected one shape of rank 1 or more, got {} and {}", ListToString(a.dims()),
                            ListToString(b.dims()));
    }
    indices = c.Scratch<int64_t>((a.size() + b.size()) * rank);
    for (std::span<int64_t>& side : sources) side = c.Scratch<int64_t>(a.size() + b.size());
    Pace pace;
    for (int64_t i = 0, j = 0; i < a.size() || j < b.size(); ++size) {
      pace.Step();
      const std::strong_ordering order = i == a.size()   ? std::strong_ordering::greater
                                         : j == b.size() ? std::strong_ordering::less
                                                         : Compare(a.Index(i), b.Index(j));
      PacedCopyN((std::is_lteq(order) ? a.Index(i) : b.Index(j)).begin(), rank, indices.begin() + size * rank);
      sources[0][size] = std::is_lteq(order) ? i++ : -1;
      sources[1][size] = std::is_gteq(order) ? j++ : -1;
    }
  }

  // Combines the two sides' values at each index, with zero for one that is missing.
  Tensor Combined(KernelContext& c, Combine how) const {
    Tensor spread[2];
    for (int side = 0; side < 2; ++side) {
      spread[side] = c.Temporary(sides[side].values().dtype(), {size});
      FillZeros(spread[side]);
      GatherRows(c.run(), sides[side].values(), sources[side].first(size), 1, spread[side]);
    }
    constexpr int64_t kOnlyRow[] = {0};
    CombineRows(how, spread[1], {}, spread[0], kOnlyRow, size);
    spread[1].Recycle(c.run().workspace);
    return std::move(spread[0]);
  }

  SparseInput sides[2];
  int64_t rank;
  int64_t size = 0;
  std::span<int64_t> indices;
  std::span<int64_t> sources[2];  // For each index, the number of that side's value, or -1.
};

template <Combine kHow>
Kernel PrepareSparseSparse(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [](KernelContext& c) {
    const Union both(c);
    OutputIndices(c, 0, both.indices, both.rank, Iota(c, both.size));
    c.SetOutput(1, both.Combined(c, kHow));
  };
}

// A sum of two values is dropped when its magnitude is below the threshold. A value on one side only always stays.
Kernel PrepareSparseAdd(const Attrs& attrs) {
  return ForTypes<Join<SignedTypes, Types<Complex64, Complex128>>>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Union both(c);
    const auto threshold = c.Scalar<decltype(std::abs(T()))>(6, "thresh");
    Tensor sums = both.Combined(c, kAdd);
    const std::span<int64_t> kept = c.Scratch<int64_t>(both.size);
    int64_t count = 0;
    for (int64_t i = 0; const T sum : Paced(sums.Values<T>())) {
      bool large = false;
      if constexpr (std::is_integral_v<T>) {
        large = threshold <= (sum < 0 ? WrappingSubtract(T(), sum) : sum);
      } else {
        large = threshold <= std::abs(sum);
      }
      if (large || both.sources[0][i] < 0 || both.sources[1][i] < 0) kept[count++] = i;
      ++i;
    }
    OutputIndices(c, 0, both.indices, both.rank, kept.first(count));
    GatherRows(c.run(), sums, kept.first(count), 1, c.Output(1, sums.dtype(), {count}));
    sums.Recycle(c.run().workspace);
    c.SetOutput(2, c.TakeInput(2));
  });
}

// Only the dense side is broadcast, and only the sparse side's values are computed.
template <Combine kHow>
Kernel PrepareSparseDense(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [](KernelContext& c) {
    const SparseInput sparse(c, 0);
    const Layout dense = Layout::Broadcast(c.Input(3).shape(), Shape(sparse.dims()));
    sparse.RequireInBounds();
    const std::span<int64_t> places = c.Scratch<int64_t>(sparse.size());
    for (const int64_t i : Paced(sparse.size())) {
      places[i] = 0;
      for (int axis = 0; axis < dense.rank(); ++axis) places[i] += sparse.Index(i)[axis] * dense[axis].stride;
    }
    CombineRows(kHow, c.Input(3), places, c.OutputCopyOf(0, 1), Iota(c, std::ssize(places)), 1);
  };
}

Kernel PrepareSparseTensorDenseAdd(const Attrs& attrs) {
  RequireCombinable(kAdd, attrs.Type("T"));
  return [](KernelContext& c) {
    const SparseInput sparse(c, 0);
    RequireShape(c.Input(3), "b", Shape(sparse.dims()));
    const std::span<int64_t> places = c.Scratch<int64_t>(sparse.size());
    for (const int64_t i : Paced(sparse.size())) places[i] = FlatIndex(sparse.Index(i), sparse.dims());
    CombineRows(kAdd, sparse.values(), {}, c.OutputCopyOf(0, 3), places, 1);
  };
}

template <class T>
T ConjugateIf(bool conjugate, T value) {
  if constexpr (kIsComplex<T>) return conjugate ? std::conj(value) : value;
  return value;
}

template <class T>
void AddScaledRow(T factor, const T* __restrict from, T* __restrict to, int64_t width) {
  int64_t i = 0;
  if constexpr (std::is_same_v<T, float>) {
    // Blocks of a fixed length are what the compiler vectorises at -O2.
    for (; i + 4 <= width; i += 4) {
      for (int k = 0; k < 4; ++k) to[i + k] += factor * from[i + k];
    }
  }
  for (; i < width; ++i) to[i] = WrappingAdd(to[i], WrappingMultiply(factor, from[i]));
}

Kernel PrepareSparseDenseMatMul(const Attrs& attrs) {
  const bool adjoint_a = attrs.Bool("adjoint_a"), adjoint_b = attrs.Bool("adjoint_b");
  return ForTypes<ArithmeticTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const SparseInput a(c, 0);
    const Tensor& b = c.Input(3, "b", 2);
    const int row_axis = adjoint_a ? 1 : 0;
    const int64_t depth = b.dim(adjoint_b ? 1 : 0), width = b.dim(adjoint_b ? 0 : 1);
    if (a.rank() != 2 || a.dims()[1 - row_axis] != depth)
      throw InvalidArgument("cannot multiply shapes {} and {}", ListToString(a.dims()), b.shape());
    Tensor& output = c.ZeroOutput(0, b.dtype(), {a.dims()[row_axis], width});
    if (output.size() == 0 || b.size() == 0) return;
    a.RequireInBounds();

    const T *values = a.values().Values<T>().data(), *matrix = b.Values<T>().data();
    for (const int64_t i : Paced(a.size())) {
      const int64_t k = a.Index(i)[1 - row_axis];
      const T factor = ConjugateIf(adjoint_a, values[i]);
      T* row = output.MutableValues<T>().data() + a.Index(i)[row_axis] * width;
      if (adjoint_b) {
        for (const int64_t j : Paced(width))
          row[j] = WrappingAdd(row[j], WrappingMultiply(factor, ConjugateIf(true, matrix[j * depth + k])));
      } else {
        AddScaledRow(factor, matrix + k * width, row, width);
      }
    }
  });
}

constexpr OpDef kOps[] = {
    {"SparseAdd",
     "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64, thresh: Treal -> "
     "sum_indices: int64, sum_values: T, sum_shape: int64",
     PrepareSparseAdd, kWidens, shapes::OfRanks<2, 1, 1>},
    {"SparseSparseMaximum",
     "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64 -> output_indices: "
     "int64, output_values: T",
     PrepareSparseSparse<kMaxOrNaN>, kPure, shapes::OfRanks<2, 1>},
    {"SparseSparseMinimum",
     "a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: int64 -> output_indices: "
     "int64, output_values: T",
     PrepareSparseSparse<kMinOrNaN>, kPure, shapes::OfRanks<2, 1>},
    {"SparseDenseCwiseAdd", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
     PrepareSparseDense<kAdd>, kPure, shapes::Like<1>},
    {"SparseDenseCwiseMul", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
     PrepareSparseDense<kMultiply>, kPure, shapes::Like<1>},
    {"SparseDenseCwiseDiv", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T",
     PrepareSparseDense<kDivide>, kPure, shapes::Like<1>},
    {"SparseTensorDenseAdd", "a_indices: Tindices, a_values: T, a_shape: Tindices, b: T -> output: T",
     PrepareSparseTensorDenseAdd, kPure, shapes::Like<3>},
    {"SparseTensorDenseMatMul",
     "a_indices: Tindices, a_values: T, a_shape: int64, b: T -> product: T; Tindices = int64, adjoint_a = false, "
     "adjoint_b = false",
     PrepareSparseDenseMatMul, kWidensHalves, shapes::OfRanks<2>},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
