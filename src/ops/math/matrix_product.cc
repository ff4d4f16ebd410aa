#include "ops/math/matrix_product.h"

#include "ops/math/scalar.h"
#include "ops/math/work.h"

namespace plateau::core {
namespace {

// The multiply-adds that the vector kernels do in the time of one simple operation.
constexpr int64_t kProductsPerOperation = 8;

// Saturates, since only the order of magnitude matters.
int64_t ProductCost(int64_t rows, int64_t depth, int64_t width) {
  const double products = static_cast<double>(rows) * static_cast<double>(depth + 1) * static_cast<double>(width);
  return static_cast<int64_t>(std::min(products / kProductsPerOperation, 1e12)) + 1;
}

int64_t RoundUp(int64_t value, int64_t multiple) { return DivideRoundingUp(value, multiple) * multiple; }

template <class T>
bool ShouldPack(const Matrix<T>& matrix, int64_t left_rows) {
  if constexpr (std::is_same_v<T, float>) {
    if (!simd::Panels::CanReadInPlace(matrix)) return true;
    // Dot products spend their time adding up lanes, unless there are few of them for each operand.
    if (matrix.row_step == 1) return std::min(left_rows, matrix.columns) > simd::kNarrowWidth;
    // Rows that are far apart compete for the same sets of the cache, which matters if they are read many times.
    return left_rows > 24 && matrix.rows * matrix.row_step > 8192;
  } else {
    return matrix.column_step != 1;
  }
}

// A few panels at a time, so as to heed the deadline. The last piece is never so narrow as to be packed another way.
simd::Panels PackInPieces(const Matrix<float>& matrix, float* packed) {
  const int64_t step =
      RoundUp((1 << 20) / std::max<int64_t>(matrix.rows, 1) + simd::kNarrowWidth + 1, simd::kPanelWidth);
  for (int64_t first = 0, end = 0; first < matrix.columns; first = end) {
    if (first > 0) CheckDeadline();
    end = matrix.columns - first < 2 * step ? matrix.columns : first + step;
    simd::Pack(matrix.Transposed().Rows(first, end).Transposed(), packed + first * matrix.rows);
  }
  return simd::Panels::Packed(packed, matrix.rows, matrix.columns);
}

}  // namespace

void MultiplyPanels(const Run& run, const Matrix<float>& a, const simd::Panels& b, float* out, int64_t out_step,
                    const simd::Epilogue& epilogue) {
  if (ProductCost(a.rows, a.columns, b.width) <= kSmallWork) return simd::Multiply(a, b, out, out_step, epilogue);
  // Parts are whole tiles, large enough to reuse both operands and small enough to notice a deadline.
  constexpr int64_t kRowUnit = 6, kColumnUnit = 4 * simd::kPanelWidth;
  int64_t bands = DivideRoundingUp(a.rows, 32 * kRowUnit), strips = DivideRoundingUp(b.width, 16 * kColumnUnit);
  while (run.threads > 1 && bands * strips < 2 * run.threads) {
    const int64_t rows = a.rows / bands, columns = b.width / strips;
    if (columns >= 2 * kColumnUnit && columns >= rows) {
      strips *= 2;
    } else if (rows >= 4 * kRowUnit) {
      bands *= 2;
    } else {
      break;
    }
  }
  const int64_t band = RoundUp(DivideRoundingUp(a.rows, bands), kRowUnit);
  const int64_t strip = RoundUp(DivideRoundingUp(b.width, strips), kColumnUnit);
  strips = DivideRoundingUp(b.width, strip);
  const int64_t cost = ProductCost(std::min(band, a.rows), a.columns, std::min(strip, b.width));
  run.ParallelFor(DivideRoundingUp(a.rows, band) * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      const int64_t row = part / strips * band, column = part % strips * strip, offset = row * out_step + column;
      simd::Multiply(a.Rows(row, std::min(a.rows, row + band)), b.Columns(column, std::min(b.width, column + strip)),
                     out + offset, out_step, epilogue.At(offset, column));
    }
  });
}

template <class T>
int64_t RightOperand<T>::ScratchSize(const Matrix<T>& matrix, int64_t left_rows) {
  return ShouldPack(matrix, left_rows) ? matrix.rows * simd::PackedWidth(matrix.columns) : 0;
}

template <class T>
RightOperand<T>::RightOperand(const Matrix<T>& matrix, int64_t left_rows, T* scratch) {
  if constexpr (std::is_same_v<T, float>) {
    form_ = ShouldPack(matrix, left_rows) ? PackInPieces(matrix, scratch) : simd::Panels::InPlace(matrix);
  } else if (ShouldPack(matrix, left_rows)) {
    form_ = Matrix<T>::Dense(scratch, matrix.rows, matrix.columns);
    for (const int64_t row : Paced(matrix.rows)) {
      for (const int64_t column : Paced(matrix.columns)) *scratch++ = matrix(row, column);
    }
  } else {
    form_ = matrix;
  }
}

template <class T>
RightOperand<T>::RightOperand(KernelContext& c, const Matrix<T>& matrix, int64_t left_rows)
    : RightOperand(matrix, left_rows,
                   ShouldPack(matrix, left_rows) ? c.Scratch<T>(ScratchSize(matrix, left_rows)).data() : nullptr) {}

template <class T>
void RightOperand<T>::Multiply(const Matrix<T>& left, T* out, int64_t out_step) const {
  if constexpr (std::is_floating_point_v<T>) {
    simd::Multiply(left, form_, out, out_step);
  } else {
    for (int64_t row = 0; row < left.rows; ++row) {
      T* sums = out + row * out_step;
      std::fill_n(sums, form_.columns, T{0});
      for (int64_t k = 0; k < left.columns; ++k) {
        const T x = left(row, k);
        const T* weights = &form_(k, 0);
        for (int64_t i = 0; i < form_.columns; ++i) sums[i] = kAdd(sums[i], kMultiply(x, weights[i]));
      }
    }
  }
}

template <class T>
void RightOperand<T>::Multiply(const Run& run, const Matrix<T>& left, T* out, int64_t out_step) const {
  if constexpr (std::is_same_v<T, float>) {
    MultiplyPanels(run, left, form_, out, out_step);
  } else {
    ShareIfLarge(run, left.rows, form_.rows * form_.columns, [&](int64_t begin, int64_t end) {
      Multiply(left.Rows(begin, end), out + begin * out_step, out_step);
    });
  }
}

template <class T>
void MultiplyBatch(KernelContext& c, const ProductBatch& batch, Matrix<T> a, const Matrix<T>& b, T* out,
                   int64_t out_step) {
  // An axis that only adds rows to the left operand makes one taller product.
  int rank = batch.rank;
  for (; rank > 0; --rank) {
    const ProductBatch::Axis& axis = batch.axes[rank - 1];
    if (axis.size == 1) continue;
    if (axis.b_step != 0 || axis.a_step != a.rows * a.row_step || axis.out_step != a.rows * out_step) break;
    a.rows *= axis.size;
  }
  if (rank == 0) return RightOperand<T>(c, b, a.rows).Multiply(c.run(), a, out, out_step);

  int64_t count = 1;
  for (int i = 0; i < rank; ++i) count *= batch.axes[i].size;
  const int64_t cost = ProductCost(a.rows, a.columns, b.columns),
                scratch_size = RightOperand<T>::ScratchSize(b, a.rows);
  // Large products are shared one by one, so that each worker need not have a copy of an operand.
  const bool one_by_one = cost > 16 * kSmallWork || cost <= kSmallWork / count;
  T* scratch = c.Scratch<T>(scratch_size * (one_by_one ? 1 : c.run().threads)).data();
  const auto multiply = [&](int worker, int64_t begin, int64_t end) {
    for (int64_t product = begin; product < end; ++product) {
      Matrix<T> left = a, right = b;
      T* result = out;
      int64_t rest = product;
      for (int i = rank - 1; i >= 0; rest /= batch.axes[i--].size) {
        const int64_t index = rest % batch.axes[i].size;
        left.data += index * batch.axes[i].a_step;
        right.data += index * batch.axes[i].b_step;
        result += index * batch.axes[i].out_step;
      }
      const RightOperand<T> operand(right, a.rows, scratch + worker * scratch_size);
      one_by_one ? operand.Multiply(c.run(), left, result, out_step) : operand.Multiply(left, result, out_step);
    }
  };
  one_by_one ? multiply(0, 0, count) : c.run().ParallelForWorkers(count, cost, multiply);
}

#define PLATEAU_INSTANTIATE(T)    \
  template class RightOperand<T>; \
  template void MultiplyBatch(KernelContext&, const ProductBatch&, Matrix<T>, const Matrix<T>&, T*, int64_t)
PLATEAU_INSTANTIATE(float);
PLATEAU_INSTANTIATE(double);
PLATEAU_INSTANTIATE(int32_t);
PLATEAU_INSTANTIATE(int64_t);
PLATEAU_INSTANTIATE(uint32_t);
PLATEAU_INSTANTIATE(uint64_t);
PLATEAU_INSTANTIATE(Complex64);
PLATEAU_INSTANTIATE(Complex128);
#undef PLATEAU_INSTANTIATE

}  // namespace plateau::core
