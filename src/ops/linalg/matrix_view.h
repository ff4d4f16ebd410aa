// What the factorisations share. They are unblocked, which suits the small matrices that served models have.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/complex.h"
#include "ops/op.h"

namespace plateau::core {

using FieldTypes = Types<float, double, Complex64, Complex128>;

template <class T>
T Conjugate(T value) {
  if constexpr (kIsComplex<T>) return std::conj(value);
  return value;
}

// A row-major matrix that someone else owns.
template <class T>
struct MatrixView {
  T* operator[](int64_t row) const { return data + row * columns; }

  void SetIdentity() const {
    PacedFillN(data, rows * columns, T{0});
    for (const int64_t i : Paced(std::min(rows, columns))) (*this)[i][i] = 1;
  }

  T* data;
  int64_t rows;
  int64_t columns;
};

// One of the matrices in the last two axes.
template <class T>
MatrixView<const T> MatrixAt(const Tensor& batch, int64_t index) {
  const int64_t rows = batch.dim(batch.rank() - 2), columns = batch.shape().last();
  return {batch.Values<T>().data() + index * rows * columns, rows, columns};
}

template <class T>
MatrixView<T> MutableMatrixAt(Tensor& batch, int64_t index) {
  const MatrixView<const T> matrix = MatrixAt<T>(batch, index);
  return {const_cast<T*>(matrix.data), matrix.rows, matrix.columns};
}

template <class T>
void CopyMatrix(MatrixView<const T> from, MatrixView<T> to, bool adjoint = false) {
  for (const int64_t i : Paced(to.rows)) {
    for (const int64_t j : Paced(to.columns)) to[i][j] = adjoint ? Conjugate(from[j][i]) : from[i][j];
  }
}

// to -= factor * from
template <class T>
void SubtractScaled(const T* __restrict from, T factor, int64_t count, T* __restrict to) {
  constexpr int kBlock = 8;  // A constant count is what lets the compiler use vectors.
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    for (int k = 0; k < kBlock; ++k) to[i + k] -= factor * from[i + k];
  }
  for (; i < count; ++i) to[i] -= factor * from[i];
}

// The axes before the last two.
inline Shape BatchShape(const Tensor& matrices) {
  if (matrices.rank() < 2) throw InvalidArgument("expected matrices, got the shape {}", matrices.shape());
  return matrices.shape().Slice(0, matrices.rank() - 2);
}

inline Shape SquareBatchShape(const Tensor& matrices) {
  const Shape batch = BatchShape(matrices);
  if (matrices.dim(batch.rank()) != matrices.shape().last()) {
    throw InvalidArgument("expected square matrices, got the shape {}", matrices.shape());
  }
  return batch;
}

inline Shape WithMatrixAxes(Shape batch, int64_t rows, int64_t columns) {
  batch.Extend({rows, columns});
  return batch;
}

// Calls `visit(index, work)` for each of `count` matrices, on any thread. `work` is scratch of the given size.
template <class T>
void ForEachMatrix(KernelContext& c, int64_t count, int64_t rows, int64_t columns,
                   Callback<void(int64_t, MatrixView<T>)> visit) {
  const int64_t size = CheckedMultiply(rows, columns);
  T* buffers = c.Scratch<T>(CheckedMultiply(size, count == 1 ? 1 : c.run().threads)).data();
  c.run().ParallelForWorkers(count, CheckedMultiply(size + 1, rows + 1), [&](int worker, int64_t begin, int64_t end) {
    for (const int64_t i : Paced(begin, end)) visit(i, {buffers + (count == 1 ? 0 : worker * size), rows, columns});
  });
}

}  // namespace plateau::core
