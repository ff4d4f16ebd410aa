// Singular values, least squares and Hermitian eigenvalues, by one-sided Jacobi rotations in double precision.
//
// The sign of each vector is arbitrary, and need not be the one that TensorFlow picks.
#include <cmath>
#include <limits>

#include "base/pace.h"
#include "ops/linalg/matrix_view.h"

namespace plateau::core {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr int kMostSweeps = 60;  // Convergence is quadratic, and takes about ten.

template <class T>
using Wide = std::conditional_t<kIsComplex<T>, Complex128, double>;

// Orthogonalises vectors of `length` elements, held in the first `count` rows. The `count` columns that follow record
// the rotations, and the last one ends up with the vector's norm.
template <class T>
class Jacobi {
 public:
  static int64_t Columns(int64_t count, int64_t length) { return length + count + 1; }

  Jacobi(MatrixView<T> work, int64_t count, int64_t length) : work_(work), count_(count), length_(length) {
    PacedFillN(work_.data, work_.rows * work_.columns, T{0});
    for (const int64_t i : Paced(count_)) rotation(i)[i] = 1;
  }

  T* vector(int64_t i) const { return work_[i]; }
  T* rotation(int64_t i) const { return work_[i] + length_; }
  double norm(int64_t i) const { return std::real(work_[i][length_ + count_]); }

  // Leaves the vectors orthogonal, longest first.
  void Orthogonalize() const {
    for (int sweep = 0; sweep < kMostSweeps && Sweep();) ++sweep;
    for (const int64_t i : Paced(count_)) work_[i][length_ + count_] = std::sqrt(std::real(Dot(i, i)));
    for (const int64_t i : Paced(count_)) {
      int64_t longest = i;
      for (const int64_t j : Paced(i + 1, count_)) longest = norm(j) > norm(longest) ? j : longest;
      if (longest != i) std::swap_ranges(work_[i], work_[i] + work_.columns, work_[longest]);
    }
  }

  // Then makes all rows an orthonormal basis, with new directions for those that are only rounding errors.
  void Normalize() const {
    for (const int64_t i : Paced(work_.rows)) {
      CheckDeadline();
      if (i >= count_ || norm(i) <= kEpsilon * norm(0)) InventDirection(i);
      const double size = std::sqrt(std::real(Dot(i, i)));
      for (const int64_t k : Paced(length_)) vector(i)[k] /= size;
    }
  }

 private:
  T Dot(int64_t i, int64_t j) const {
    T sum = 0;
    for (const int64_t k : Paced(length_)) sum += Conjugate(vector(i)[k]) * vector(j)[k];
    return sum;
  }

  bool Sweep() const {
    bool rotated = false;
    for (const int64_t i : Paced(count_)) {
      CheckDeadline();
      for (const int64_t j : Paced(i + 1, count_)) rotated |= Rotate(i, j);
    }
    return rotated;
  }

  bool Rotate(int64_t i, int64_t j) const {
    const double first = std::real(Dot(i, i)), second = std::real(Dot(j, j));
    const T overlap = Dot(i, j);
    if (!(std::abs(overlap) > 4 * kEpsilon * std::sqrt(first) * std::sqrt(second))) return false;
    const double ratio = (second - first) / (2 * std::abs(overlap));
    const double tangent = std::copysign(1 / (std::abs(ratio) + std::hypot(1, ratio)), ratio);
    const double cosine = 1 / std::hypot(1, tangent);
    const T sine = cosine * tangent * overlap / std::abs(overlap);
    for (const int64_t k : Paced(length_ + count_)) {
      const T a = work_[i][k], b = work_[j][k];
      work_[i][k] = cosine * a - Conjugate(sine) * b;
      work_[j][k] = sine * a + cosine * b;
    }
    return true;
  }

  // Starts from the axis that the earlier vectors cover least.
  void InventDirection(int64_t i) const {
    T* fresh = vector(i);
    PacedFillN(fresh, length_, T{0});
    for (const int64_t j : Paced(i)) {
      for (const int64_t k : Paced(length_)) fresh[k] += std::norm(vector(j)[k]);
    }
    T* axis = std::min_element(fresh, fresh + length_, [](T a, T b) { return std::real(a) < std::real(b); });
    PacedFillN(fresh, length_, T{0});
    *axis = 1;
    for (const int64_t j : Paced(i)) SubtractScaled(vector(j), Dot(j, i), length_, fresh);
  }

  MatrixView<T> work_;
  int64_t count_;
  int64_t length_;
};

// Fills column j of `to` from `column(j)`.
template <class T, class Column>
void WriteColumns(MatrixView<T> to, const Column& column) {
  for (const int64_t i : Paced(to.rows)) {
    for (const int64_t j : Paced(to.columns)) to[i][j] = static_cast<T>(column(j)[i]);
  }
}

// A wide matrix is decomposed as its adjoint, which swaps U and V.
Kernel PrepareSvd(const Attrs& attrs) {
  const bool vectors = attrs.Bool("compute_uv"), full = vectors && attrs.Bool("full_matrices");
  return ForTypes<FieldTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const Shape batch = BatchShape(matrices);
    const int64_t rows = matrices.dim(batch.rank()), columns = matrices.shape().last();
    const int64_t count = std::min(rows, columns), length = std::max(rows, columns), basis = full ? length : count;
    const bool tall = rows >= columns;
    const std::span<T> values = c.Output<T>(0, batch.WithAxisInserted(batch.rank(), count));
    Tensor& longer = c.ZeroOutput(tall ? 1 : 2, kDTypeOf<T>, vectors ? WithMatrixAxes(batch, length, basis) : Shape());
    Tensor& shorter = c.ZeroOutput(tall ? 2 : 1, kDTypeOf<T>, vectors ? WithMatrixAxes(batch, count, count) : Shape());
    if (batch.size() == 0 || basis == 0) return;

    using Solver = Jacobi<Wide<T>>;
    ForEachMatrix<Wide<T>>(c, batch.size(), basis, Solver::Columns(count, length), [&](int64_t i, auto work) {
      const Solver jacobi(work, count, length);
      const MatrixView<const T> a = MatrixAt<T>(matrices, i);
      for (const int64_t j : Paced(count)) {
        for (const int64_t k : Paced(length)) jacobi.vector(j)[k] = tall ? a[k][j] : Conjugate(a[j][k]);
      }
      jacobi.Orthogonalize();
      for (const int64_t j : Paced(count)) values[i * count + j] = static_cast<T>(Wide<T>{jacobi.norm(j)});
      if (!vectors) return;
      jacobi.Normalize();
      WriteColumns(MutableMatrixAt<T>(longer, i), [&](int64_t j) { return jacobi.vector(j); });
      WriteColumns(MutableMatrixAt<T>(shorter, i), [&](int64_t j) { return jacobi.rotation(j); });
    });
  });
}

// Shifted until it is negative semi-definite, a Hermitian matrix has its eigenvectors for singular vectors, and
// its lowest eigenvalue first. Only the lower triangle is read.
Kernel PrepareSelfAdjointEig(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), [vectors = attrs.Bool("compute_v")]<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const Shape batch = SquareBatchShape(matrices);
    const int64_t n = matrices.shape().last();
    const std::span<T> values = c.Output<T>(0, batch.WithAxisInserted(batch.rank(), n));
    Tensor& bases = c.ZeroOutput(1, kDTypeOf<T>, vectors ? matrices.shape() : Shape());
    if (values.empty()) return;

    using Solver = Jacobi<Wide<T>>;
    ForEachMatrix<Wide<T>>(c, batch.size(), n, Solver::Columns(n, n), [&](int64_t i, auto work) {
      const Solver jacobi(work, n, n);
      const MatrixView<const T> a = MatrixAt<T>(matrices, i);
      double squares = 0;
      for (const int64_t j : Paced(n)) {
        for (const int64_t k : Paced(n)) {
          jacobi.vector(j)[k] = k == j ? std::real(a[j][j]) : k > j ? a[k][j] : Conjugate(a[j][k]);
          squares += std::norm(jacobi.vector(j)[k]);
        }
      }
      const double shift = std::sqrt(squares);
      for (const int64_t j : Paced(n)) jacobi.vector(j)[j] -= shift;
      jacobi.Orthogonalize();
      for (const int64_t j : Paced(n)) values[i * n + j] = static_cast<T>(Wide<T>{shift - jacobi.norm(j)});
      if (vectors) WriteColumns(MutableMatrixAt<T>(bases, i), [&](int64_t j) { return jacobi.rotation(j); });
    });
  });
}

// Sums the share of each singular value in the solution. The fast form is regularised, and refuses a matrix that is
// singular even so. The other leaves out the values that are as good as zero, which gives the shortest solution.
Kernel PrepareLeastSquares(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), [fast = attrs.Bool("fast")]<class T>(KernelContext& c) {
    const Tensor &matrices = c.Input(0), &right = c.Input(1);
    const Shape batch = BatchShape(matrices);
    const int64_t rows = matrices.dim(batch.rank()), columns = matrices.shape().last();
    if (BatchShape(right) != batch || right.dim(batch.rank()) != rows)
      throw InvalidArgument("rhs: expected the batch axes {} and {} rows, got the shape {}", batch, rows,
                            right.shape());
    const double regularizer = c.Scalar<double>(2, "l2_regularizer");
    if (!(regularizer >= 0)) throw InvalidArgument("l2_regularizer: expected at least 0, got {}", regularizer);
    Tensor& solutions = c.ZeroOutput(0, kDTypeOf<T>, WithMatrixAxes(batch, columns, right.shape().last()));
    if (solutions.size() == 0 || rows == 0) return;

    using Solver = Jacobi<Wide<T>>;
    const int64_t count = std::min(rows, columns), length = std::max(rows, columns);
    const bool tall = rows >= columns;
    const double epsilon = fast ? kEpsilon : std::numeric_limits<decltype(std::abs(T()))>::epsilon();
    ForEachMatrix<Wide<T>>(c, batch.size(), count, Solver::Columns(count, length), [&](int64_t i, auto work) {
      const Solver jacobi(work, count, length);
      const MatrixView<const T> a = MatrixAt<T>(matrices, i), b = MatrixAt<T>(right, i);
      const MatrixView<T> x = MutableMatrixAt<T>(solutions, i);
      for (const int64_t j : Paced(count)) {
        for (const int64_t k : Paced(length)) jacobi.vector(j)[k] = tall ? a[k][j] : Conjugate(a[j][k]);
      }
      jacobi.Orthogonalize();
      const double negligible = epsilon * static_cast<double>(count) * jacobi.norm(0);
      for (const int64_t j : Paced(count)) {
        CheckDeadline();
        const double square = jacobi.norm(j) * jacobi.norm(j) + (fast ? regularizer : 0);
        if (square <= negligible * negligible) {
          if (fast) throw InvalidArgument("the matrix is rank deficient: give an l2_regularizer, or fast = false");
          continue;
        }
        const Wide<T>* by_row = tall ? jacobi.vector(j) : jacobi.rotation(j);
        const Wide<T>* by_column = tall ? jacobi.rotation(j) : jacobi.vector(j);
        for (const int64_t side : Paced(b.columns)) {
          Wide<T> share = 0;
          for (const int64_t k : Paced(rows)) share += Conjugate(by_row[k]) * Wide<T>{b[k][side]};
          for (const int64_t k : Paced(columns)) x[k][side] += static_cast<T>(by_column[k] * (share / square));
        }
      }
    });
  });
}

constexpr OpDef kOps[] = {
    {"MatrixSolveLs", "matrix: T, rhs: T, l2_regularizer: float64 -> output: T; fast = true", PrepareLeastSquares,
     kWidensHalves},
    {"Svd", "input: T -> s: T, u: T, v: T; compute_uv = true, full_matrices = false", PrepareSvd, kWidensHalves},
    {"SelfAdjointEigV2", "input: T -> e: T, v: T; compute_v = true", PrepareSelfAdjointEig, kWidensHalves},
};
const OpFamily kFamily("Linear algebra", kOps);

}  // namespace
}  // namespace plateau::core
