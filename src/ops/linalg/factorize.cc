// The Cholesky and QR factorisations.
#include <cmath>
#include <limits>

#include "base/pace.h"
#include "ops/linalg/matrix_view.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Reads the lower triangle of `a` and writes that of `factor`. Returns whether `a` is positive definite.
template <class T>
bool FactorCholesky(MatrixView<const T> a, MatrixView<T> factor) {
  for (const int64_t i : Paced(a.rows)) {
    CheckDeadline();
    for (int64_t j = 0; j <= i; ++j) {
      T rest = a[i][j];
      for (const int64_t k : Paced(j)) rest -= factor[i][k] * Conjugate(factor[j][k]);
      if (j == i && std::real(rest) <= 0) return false;
      factor[i][j] = j == i ? std::sqrt(std::real(rest)) : rest / std::real(factor[j][j]);
    }
  }
  return true;
}

// As in TensorFlow, a matrix that has no such factor gives NaN and not an error.
Kernel PrepareCholesky(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const int64_t count = SquareBatchShape(matrices).size(), n = matrices.shape().last();
    Tensor& factors = c.ZeroOutput(0, matrices.dtype(), matrices.shape());
    if (factors.size() == 0) return;
    c.run().ParallelFor(count, CheckedMultiply(n * n, n), [&](int64_t begin, int64_t end) {
      for (const int64_t i : Paced(begin, end)) {
        const MatrixView<T> factor = MutableMatrixAt<T>(factors, i);
        if (FactorCholesky(MatrixAt<T>(matrices, i), factor)) continue;
        for (const int64_t row : Paced(n)) PacedFillN(factor[row], row + 1, T{NAN});
      }
    });
  });
}

// Householder's QR, with LAPACK's signs. Reflection k is I - tau v v*, where v is 1 followed by column k of `a` below
// the diagonal.
template <class T>
class Reflections {
 public:
  // `taus` has room for a row of `a`, and `sums` for a row of anything reflected.
  Reflections(MatrixView<T> a, T* taus, T* sums) : a_(a), taus_(taus), sums_(sums) {
    for (const int64_t k : Paced(count())) {
      taus_[k] = ClearColumn(k);
      Apply(k, Conjugate(taus_[k]), a_, k + 1);
    }
  }

  void WriteQ(MatrixView<T> q) const {
    q.SetIdentity();
    for (int64_t k = count() - 1; k >= 0; --k) Apply(k, taus_[k], q, k);
  }

  void WriteR(MatrixView<T> r) const {
    for (const int64_t i : Paced(r.rows)) {
      for (const int64_t j : Paced(r.columns)) r[i][j] = j < i ? T{0} : a_[i][j];
    }
  }

 private:
  using Real = decltype(std::abs(T()));

  int64_t count() const { return std::min(a_.rows, a_.columns); }

  // Replaces column k by its element of R and its reflection's vector, and returns tau.
  T ClearColumn(int64_t k) const {
    constexpr Real kTiny = std::numeric_limits<Real>::min();
    const T head = a_[k][k];
    Real tail = 0;
    for (const int64_t i : Paced(k + 1, a_.rows)) tail += std::norm(a_[i][k]);
    if (tail <= kTiny && std::norm(std::imag(head)) <= kTiny) return 0;
    const Real length = std::sqrt(std::norm(head) + tail), diagonal = std::real(head) >= 0 ? -length : length;
    for (const int64_t i : Paced(k + 1, a_.rows)) a_[i][k] /= head - diagonal;
    a_[k][k] = diagonal;
    return (diagonal - head) / diagonal;
  }

  // Reflects the columns of `target` from `first` on.
  void Apply(int64_t k, T tau, MatrixView<T> target, int64_t first) const {
    CheckDeadline();
    const int64_t width = target.columns - first;
    PacedCopyN(target[k] + first, width, sums_);
    for (const int64_t i : Paced(k + 1, a_.rows)) SubtractScaled(target[i] + first, -Conjugate(a_[i][k]), width, sums_);
    for (const int64_t i : Paced(k, a_.rows))
      SubtractScaled(sums_, i == k ? tau : tau * a_[i][k], width, target[i] + first);
  }

  MatrixView<T> a_;
  T* taus_;
  T* sums_;
};

Kernel PrepareQr(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), [full = attrs.Bool("full_matrices")]<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const Shape batch = BatchShape(matrices);
    const int64_t rows = matrices.dim(batch.rank()), columns = matrices.shape().last();
    const int64_t inner = full ? rows : std::min(rows, columns);
    Tensor& q = c.Output(0, matrices.dtype(), WithMatrixAxes(batch, rows, inner));
    Tensor& r = c.Output(1, matrices.dtype(), WithMatrixAxes(batch, inner, columns));
    if (q.size() == 0) return;
    // The scratch is a copy of the matrix, and two spare rows.
    ForEachMatrix<T>(c, batch.size(), rows + 2, std::max(columns, inner), [&](int64_t i, MatrixView<T> work) {
      const MatrixView<T> copy{work.data, rows, columns};
      CopyMatrix(MatrixAt<T>(matrices, i), copy);
      const Reflections<T> reflections(copy, work[rows], work[rows + 1]);
      reflections.WriteQ(MutableMatrixAt<T>(q, i));
      reflections.WriteR(MutableMatrixAt<T>(r, i));
    });
  });
}

constexpr OpDef kOps[] = {
    {"Cholesky", "input: T -> output: T", PrepareCholesky, kWidensHalves, shapes::Like<0>},
    {"Qr", "input: T -> q: T, r: T; full_matrices = false", PrepareQr, kWidensHalves},
};
const OpFamily kFamily("Linear algebra", kOps);

}  // namespace
}  // namespace plateau::core
