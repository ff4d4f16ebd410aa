// Linear systems, inverses and determinants, by Gaussian elimination with partial pivoting.
#include <cmath>
#include <numeric>

#include "base/pace.h"
#include "ops/linalg/matrix_view.h"
#include "ops/math/broadcast.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Makes `a` upper triangular, with the same row operations on `b`, and leaves the factors below the diagonal. Swaps
// `order` along with the rows, if there is one. Returns the sign of the permutation, or 0 if `a` is singular.
template <class T>
int Eliminate(MatrixView<T> a, MatrixView<T> b, int64_t* order = nullptr) {
  const int64_t n = a.rows;
  int sign = 1;
  for (const int64_t k : Paced(n)) {
    CheckDeadline();
    int64_t pivot = k;
    for (const int64_t i : Paced(k + 1, n)) {
      if (std::abs(a[i][k]) > std::abs(a[pivot][k])) pivot = i;
    }
    if (a[pivot][k] == T{0}) return 0;
    if (pivot != k) {
      std::swap_ranges(a[k], a[k] + n, a[pivot]);
      if (order != nullptr) std::swap(order[k], order[pivot]);
      std::swap_ranges(b[k], b[k] + b.columns, b[pivot]);
      sign = -sign;
    }
    for (const int64_t i : Paced(k + 1, n)) {
      const T factor = a[i][k] /= a[k][k];
      SubtractScaled(a[k] + k + 1, factor, n - k - 1, a[i] + k + 1);
      SubtractScaled(b[k], factor, b.columns, b[i]);
    }
  }
  return sign;
}

// Solves in place in `b`, reading only one triangle of `a`.
template <class T>
void Substitute(MatrixView<T> a, bool lower, MatrixView<T> b) {
  const int64_t n = a.rows;
  for (const int64_t step : Paced(n)) {
    CheckDeadline();
    const int64_t i = lower ? step : n - 1 - step;
    for (const int64_t j : Paced(lower ? 0 : i + 1, (lower ? i : n))) SubtractScaled(b[j], a[i][j], b.columns, b[i]);
    for (const int64_t j : Paced(b.columns)) b[i][j] /= a[i][i];
  }
}

template <class T>
void SolveInPlace(MatrixView<T> a, MatrixView<T> b) {
  if (Eliminate(a, b) == 0) throw InvalidArgument("the matrix is not invertible");
  Substitute(a, false, b);
}

// The batch axes of the right-hand sides, which must have a row for each of the matrix's.
Shape RightBatchShape(const Tensor& matrices, const Tensor& right) {
  const Shape batch = BatchShape(right);
  if (right.dim(batch.rank()) != matrices.shape().last()) {
    throw InvalidArgument("rhs: expected {} rows, got the shape {}", matrices.shape().last(), right.shape());
  }
  return batch;
}

Kernel PrepareInverse(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), [adjoint = attrs.Bool("adjoint")]<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const int64_t count = SquareBatchShape(matrices).size(), n = matrices.shape().last();
    Tensor& inverses = c.Output(0, matrices.dtype(), matrices.shape());
    if (inverses.size() == 0) return;
    ForEachMatrix<T>(c, count, n, n, [&](int64_t i, MatrixView<T> work) {
      CopyMatrix(MatrixAt<T>(matrices, i), work, adjoint);
      MutableMatrixAt<T>(inverses, i).SetIdentity();
      SolveInPlace(work, MutableMatrixAt<T>(inverses, i));
    });
  });
}

Kernel PrepareSolve(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), [adjoint = attrs.Bool("adjoint")]<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const Shape batch = SquareBatchShape(matrices);
    if (RightBatchShape(matrices, c.Input(1)) != batch) {
      throw InvalidArgument("rhs: expected the batch axes {}, got the shape {}", batch, c.Input(1).shape());
    }
    Tensor& solutions = c.OutputCopyOf(0, 1);
    if (solutions.size() == 0) return;
    const int64_t n = matrices.shape().last();
    ForEachMatrix<T>(c, batch.size(), n, n, [&](int64_t i, MatrixView<T> work) {
      CopyMatrix(MatrixAt<T>(matrices, i), work, adjoint);
      SolveInPlace(work, MutableMatrixAt<T>(solutions, i));
    });
  });
}

Kernel PrepareTriangularSolve(const Attrs& attrs) {
  const bool adjoint = attrs.Bool("adjoint"), lower = attrs.Bool("lower") != adjoint;
  return ForTypes<FieldTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Tensor &matrices = c.Input(0), &right = c.Input(1);
    const Shape matrix_batch = SquareBatchShape(matrices), right_batch = RightBatchShape(matrices, right);
    const Shape batch = BroadcastShapes(matrix_batch, right_batch);
    const int64_t n = matrices.shape().last();
    Tensor& solutions = c.Output(0, right.dtype(), WithMatrixAxes(batch, n, right.shape().last()));
    if (solutions.size() == 0) return;
    const BroadcastPlan plan(batch, {&matrix_batch, &right_batch});
    ForEachMatrix<T>(c, batch.size(), n, n, [&](int64_t i, MatrixView<T> work) {
      plan.ForEachElement(i, i + 1, [&](int64_t, const int64_t* sources) {
        CopyMatrix(MatrixAt<T>(matrices, sources[0]), work, adjoint);
        CopyMatrix(MatrixAt<T>(right, sources[1]), MutableMatrixAt<T>(solutions, i));
      });
      Substitute(work, lower, MutableMatrixAt<T>(solutions, i));
    });
  });
}

// Sums logarithms, so that no partial product overflows. With two outputs, gives the sign and the logarithm apart.
Kernel PrepareDeterminant(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const Shape batch = SquareBatchShape(matrices);
    const std::span<T> results = c.Output<T>(0, batch);
    const std::span<T> logarithms = c.output_count() > 1 ? c.Output<T>(1, batch) : std::span<T>();
    if (results.empty()) return;
    const int64_t n = matrices.shape().last();
    ForEachMatrix<T>(c, batch.size(), n, n, [&](int64_t i, MatrixView<T> work) {
      using Real = decltype(std::abs(T()));
      CopyMatrix(MatrixAt<T>(matrices, i), work);
      T sign = static_cast<Real>(Eliminate<T>(work, {work.data, n, 0}));
      double logarithm = sign == T{0} ? -INFINITY : 0;
      for (int64_t k = 0; k < n && sign != T{0}; ++k) {
        logarithm += std::log(static_cast<double>(std::abs(work[k][k])));
        sign *= work[k][k] / std::abs(work[k][k]);
      }
      results[i] = logarithms.empty() ? sign * static_cast<Real>(std::exp(logarithm)) : sign;
      if (!logarithms.empty()) logarithms[i] = static_cast<Real>(logarithm);
    });
  });
}

Kernel PrepareLu(const Attrs& attrs) {
  const DType index_type = attrs.Type("output_idx_type");
  VisitType(IndexTypes(), index_type, []<class Index>() {});
  return ForTypes<FieldTypes>(attrs.Type("T"), [index_type]<class T>(KernelContext& c) {
    const Shape batch = SquareBatchShape(c.Input(0));
    Tensor& factors = c.OutputCopyOf(0, 0);
    const int64_t n = factors.shape().last();
    const Shape order_shape = batch.WithAxisInserted(batch.rank(), n);
    const std::span<int64_t> orders = c.Scratch<int64_t>(order_shape.size());
    const int64_t count = n == 0 ? 0 : batch.size();
    c.run().ParallelFor(count, count == 0 ? 0 : CheckedMultiply(n * n, n), [&](int64_t begin, int64_t end) {
      for (const int64_t i : Paced(begin, end)) {
        const MatrixView<T> a = MutableMatrixAt<T>(factors, i);
        int64_t* order = &orders[i * n];
        std::iota(order, order + n, int64_t{0});
        if (Eliminate<T>(a, {a.data, n, 0}, order) == 0) throw InvalidArgument("the matrix is not invertible");
      }
    });
    c.SetIndexOutput(1, index_type, order_shape, orders);
  });
}

void DeterminantShape(ShapeContext& c) { c.SetAll(Before(c.DimsOf(0), -2)); }

constexpr OpDef kOps[] = {
    {"Lu", "input: T -> lu: T, p: output_idx_type; output_idx_type = int32", PrepareLu, kPure, shapes::Like<0>},
    {"MatrixInverse", "input: T -> output: T; adjoint = false", PrepareInverse, kWidensHalves, shapes::Like<0>},
    {"MatrixSolve", "matrix: T, rhs: T -> output: T; adjoint = false", PrepareSolve, kWidensHalves, shapes::Like<1>},
    {"MatrixTriangularSolve", "matrix: T, rhs: T -> output: T; lower = true, adjoint = false", PrepareTriangularSolve,
     kWidensHalves},
    {"MatrixDeterminant", "input: T -> output: T", PrepareDeterminant, kWidensHalves, DeterminantShape},
    {"LogMatrixDeterminant", "input: T -> sign: T, log_abs_determinant: T", PrepareDeterminant, kWidensHalves,
     DeterminantShape},
};
const OpFamily kFamily("Linear algebra", kOps);

}  // namespace
}  // namespace plateau::core
