// The principal square root of a matrix, from its complex Schur form (Björck and Hammarling, 1983).
#include <cfloat>
#include <cmath>

#include "base/pace.h"
#include "ops/linalg/matrix_view.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using Number = Complex128;
using Square = MatrixView<Number>;

// Turns `a` into the upper triangular T, and fills `q`, such that the matrix was Q T Q*.
class Schur {
 public:
  Schur(Square a, Square q) : a_(a), q_(q) { q_.SetIdentity(); }

  // False if the iteration does not converge, as for NaN.
  bool Decompose() const {
    constexpr int kMostSweeps = 100;  // For one eigenvalue.
    for (int64_t column = 0; column + 2 < a_.rows; ++column) {
      CheckDeadline();
      for (int64_t row = a_.rows - 2; row > column; --row) {
        CountWork(a_.rows);
        Rotate(row, a_[row][column], a_[row + 1][column]);
      }
    }
    double size = 0;
    for (const int64_t i : Paced(a_.rows * a_.rows)) size = std::hypot(size, std::abs(a_.data[i]));
    if (!std::isfinite(size)) return false;
    int sweeps = 0;
    for (int64_t last = a_.rows - 1; last > 0;) {
      int64_t first = last;
      while (first > 0 && std::abs(a_[first][first - 1]) > DBL_EPSILON * size) --first;
      if (first > 0) a_[first][first - 1] = 0;
      if (first == last) {
        --last;
        sweeps = 0;
        continue;
      }
      if (++sweeps > kMostSweeps) return false;
      CheckDeadline();
      // Now and then another shift, to break a cycle.
      const Number shift = sweeps % 10 == 0 ? a_[last][last] + std::abs(a_[last][last - 1]) : Shift(last);
      Rotate(first, a_[first][first] - shift, a_[first + 1][first]);
      for (const int64_t k : Paced(first + 1, last)) Rotate(k, a_[k][k - 1], a_[k + 1][k - 1]);
    }
    return true;
  }

 private:
  // Wilkinson's: the eigenvalue of the last 2 by 2 block that is nearer to its last element.
  Number Shift(int64_t last) const {
    const Number half_gap = (a_[last - 1][last - 1] - a_[last][last]) / 2.0;
    const Number root = std::sqrt(half_gap * half_gap + a_[last - 1][last] * a_[last][last - 1]);
    return a_[last][last] + (std::abs(half_gap + root) < std::abs(half_gap - root) ? half_gap + root : half_gap - root);
  }

  // Applies, to rows and columns k and k + 1, the rotation that takes (x, y) to its first axis.
  void Rotate(int64_t k, Number x, Number y) const {
    if (y == 0.0) return;
    const double length = std::hypot(std::abs(x), std::abs(y));
    const auto turn = [](Number c, Number s, Number& u, Number& v) {
      const Number old_u = std::exchange(u, c * u + s * v);
      v = std::conj(c) * v - std::conj(s) * old_u;
    };
    x /= length;
    y /= length;
    for (const int64_t j : Paced(a_.rows)) turn(std::conj(x), std::conj(y), a_[k][j], a_[k + 1][j]);
    for (const int64_t i : Paced(a_.rows)) {
      turn(x, y, a_[i][k], a_[i][k + 1]);
      turn(x, y, q_[i][k], q_[i][k + 1]);
    }
  }

  Square a_;
  Square q_;
};

// Replaces the upper triangle of `t` by that of its square root.
void TakeTriangularRoot(Square t) {
  for (const int64_t j : Paced(t.rows)) {
    CheckDeadline();
    t[j][j] = std::sqrt(t[j][j]);
    for (int64_t i = j - 1; i >= 0; --i) {
      CountWork();
      for (const int64_t k : Paced(i + 1, j)) t[i][j] -= t[i][k] * t[k][j];
      if (t[i][j] != 0.0) t[i][j] /= t[i][i] + t[j][j];
    }
  }
}

// In place in `a`. `q` and `product` are scratch.
bool TakeRoot(Square a, Square q, Square product) {
  if (!Schur(a, q).Decompose()) return false;
  TakeTriangularRoot(a);
  const int64_t n = a.rows;
  PacedFillN(product.data, n * n, Number{0});
  for (const int64_t i : Paced(n)) {
    CheckDeadline();
    for (const int64_t k : Paced(n)) SubtractScaled(a[k] + k, -q[i][k], n - k, product[i] + k);
  }
  PacedFillN(a.data, n * n, Number{0});
  for (const int64_t i : Paced(n)) {
    CheckDeadline();
    for (const int64_t j : Paced(n)) {
      for (const int64_t k : Paced(n)) a[i][j] += product[i][k] * std::conj(q[j][k]);
    }
  }
  return true;
}

// But for the root of a rounding error.
bool IsReal(std::span<const Number> values) {
  double real = 0, imaginary = 0;
  for (const Number value : Paced(values)) {
    real = std::max(real, std::abs(value.real()));
    imaginary = std::max(imaginary, std::abs(value.imag()));
  }
  return imaginary <= 1e-6 * real;
}

// As in TensorFlow, a real matrix whose root is not real gives NaN.
Kernel PrepareSquareRoot(const Attrs& attrs) {
  return ForTypes<FieldTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Tensor& matrices = c.Input(0);
    const int64_t count = SquareBatchShape(matrices).size(), n = matrices.shape().last();
    Tensor& roots = c.Output(0, matrices.dtype(), matrices.shape());
    if (roots.size() == 0) return;
    ForEachMatrix<Number>(c, count, 3 * n, n, [&](int64_t i, Square work) {
      const std::span<Number> root(work.data, n * n);
      PacedCopyN(MatrixAt<T>(matrices, i).data, root.size(), root.begin());
      const bool exists =
          TakeRoot({work[0], n, n}, {work[n], n, n}, {work[2 * n], n, n}) && (kIsComplex<T> || IsReal(root));
      PacedTransform(root, MutableMatrixAt<T>(roots, i).data, [exists](Number value) {
        if (!exists) return T{NAN};
        if constexpr (kIsComplex<T>) {
          return static_cast<T>(value);
        } else {
          return static_cast<T>(value.real());
        }
      });
    });
  });
}

constexpr OpDef kOps[] = {
    {"MatrixSquareRoot", "input: T -> output: T", PrepareSquareRoot, kWidensHalves, shapes::Like<0>}};
const OpFamily kFamily("Linear algebra", kOps);

}  // namespace
}  // namespace plateau::core
