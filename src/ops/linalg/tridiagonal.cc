// Tridiagonal systems, by Gaussian elimination.
#include <cmath>

#include "base/pace.h"
#include "ops/linalg/matrix_view.h"

namespace plateau::core {
namespace {

// Solves in place in `b`, or returns false at a zero pivot. The rows of `diagonals` are the upper, the main and the
// lower one. Row k of `upper` becomes that of the triangular factor from its diagonal on, which swaps make three wide.
template <class T>
bool SolveTridiagonal(MatrixView<const T> diagonals, bool pivots, MatrixView<T> upper, MatrixView<T> b) {
  const int64_t n = b.rows;
  std::ranges::copy(std::initializer_list<T>{diagonals[1][0], diagonals[0][0], T{0}}, upper[0]);
  for (int64_t k = 0; k + 1 < n; ++k) {
    CountWork(b.columns);
    T below[] = {diagonals[2][k + 1], diagonals[1][k + 1], diagonals[0][k + 1]};
    if (pivots && std::abs(below[0]) > std::abs(upper[k][0])) {
      std::swap_ranges(below, below + 3, upper[k]);
      std::swap_ranges(b[k], b[k + 1], b[k + 1]);
    }
    if (upper[k][0] == T{0}) return false;
    const T factor = below[0] / upper[k][0];
    upper[k + 1][0] = below[1] - factor * upper[k][1];
    upper[k + 1][1] = below[2] - factor * upper[k][2];
    upper[k + 1][2] = 0;
    SubtractScaled(b[k], factor, b.columns, b[k + 1]);
  }
  if (upper[n - 1][0] == T{0}) return false;
  for (int64_t k = n - 1; k >= 0; --k) {
    CountWork(b.columns);
    for (int64_t j = 1; j <= 2 && k + j < n; ++j) SubtractScaled(b[k + j], upper[k][j], b.columns, b[k]);
    for (const int64_t j : Paced(b.columns)) b[k][j] /= upper[k][0];
  }
  return true;
}

// As in TensorFlow, a system without a solution gives NaN and not an error.
Kernel PrepareTridiagonalSolve(const Attrs& attrs) {
  if (attrs.Bool("perturb_singular")) throw Unimplemented("the attribute perturb_singular = true is not supported");
  return ForTypes<FieldTypes>(attrs.Type("T"), [pivots = attrs.Bool("partial_pivoting")]<class T>(KernelContext& c) {
    const Tensor& diagonals = c.Input(0);
    const Shape batch = BatchShape(c.Input(1));
    const int64_t n = c.Input(1).dim(batch.rank());
    if (const Shape expected = WithMatrixAxes(batch, 3, n); diagonals.shape() != expected)
      throw InvalidArgument("diagonals: expected the shape {}, got {}", expected, diagonals.shape());
    Tensor& solutions = c.OutputCopyOf(0, 1);
    if (solutions.size() == 0) return;
    ForEachMatrix<T>(c, batch.size(), 3, n, [&](int64_t i, MatrixView<T> work) {
      const MatrixView<T> b = MutableMatrixAt<T>(solutions, i);
      if (!SolveTridiagonal<T>(MatrixAt<T>(diagonals, i), pivots, {work.data, n, 3}, b))
        PacedFillN(b.data, n * b.columns, T{NAN});
    });
  });
}

constexpr OpDef kOps[] = {
    {"TridiagonalSolve", "diagonals: T, rhs: T -> output: T; partial_pivoting = true, perturb_singular = false",
     PrepareTridiagonalSolve},
};
const OpFamily kFamily("Linear algebra", kOps);

}  // namespace
}  // namespace plateau::core
