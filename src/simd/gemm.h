// Products of float matrices.
//
// The left operand is read where it lies. The right one is read in panels of 16 columns, and is packed so that each
// panel is contiguous. The packed form is the same on every CPU.
#pragma once

#include <cstdint>
#include <span>

#include "simd/epilogue.h"

namespace plateau::core::simd {

inline constexpr int64_t kPanelWidth = 16;
// A matrix this narrow would leave most of a panel empty, so it is packed by columns and multiplied as dot products.
inline constexpr int64_t kNarrowWidth = 4;

// The element at (row, column) is data[row * row_step + column * column_step].
template <class T>
struct Matrix {
  const T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;

  static Matrix Dense(const T* data, int64_t rows, int64_t columns) { return {data, rows, columns, columns, 1}; }
  const T& operator()(int64_t row, int64_t column) const { return data[row * row_step + column * column_step]; }
  Matrix Transposed() const { return {data, columns, rows, column_step, row_step}; }
  Matrix Rows(int64_t begin, int64_t end) const {
    return {data + begin * row_step, end - begin, columns, row_step, column_step};
  }
};

// A right operand in a form that Multiply reads.
struct Panels {
  const float* data;
  int64_t width;
  int64_t row_step;        // Within a panel; 1 means that each column is contiguous instead.
  int64_t panel_step;      // Between panels, or between such columns.
  bool is_finite = false;  // If that is known, a zero in the left operand can be skipped.

  // What Pack wrote.
  static Panels Packed(const float* data, int64_t depth, int64_t width) {
    if (width <= kNarrowWidth) return {data, width, 1, depth};
    return {data, width, kPanelWidth, depth * kPanelWidth};
  }
  // Requires that CanReadInPlace(matrix).
  static Panels InPlace(const Matrix<float>& matrix) {
    if (matrix.row_step == 1) return {matrix.data, matrix.columns, 1, matrix.column_step};
    return {matrix.data, matrix.columns, matrix.row_step, kPanelWidth};
  }
  static bool CanReadInPlace(const Matrix<float>& matrix) {
    return matrix.row_step == 1 || (matrix.column_step == 1 && matrix.columns % kPanelWidth == 0);
  }

  bool by_columns() const { return row_step == 1; }
  // `begin` is a multiple of kPanelWidth.
  Panels Columns(int64_t begin, int64_t end) const {
    return {data + (by_columns() ? begin : begin / kPanelWidth) * panel_step, end - begin, row_step, panel_step,
            is_finite};
  }
  float operator()(int64_t row, int64_t column) const {
    if (by_columns()) return data[column * panel_step + row];
    return data[column / kPanelWidth * panel_step + row * row_step + column % kPanelWidth];
  }
};

// The columns that a matrix has once packed, with the zeros that fill its last panel.
constexpr int64_t PackedWidth(int64_t width) {
  return width <= kNarrowWidth ? width : (width + kPanelWidth - 1) / kPanelWidth * kPanelWidth;
}

// Writes matrix.rows * PackedWidth(matrix.columns) floats.
Panels Pack(const Matrix<float>& matrix, float* packed);

// out = epilogue(a * b), with the rows of `out` `out_step` apart. `out` overlaps no operand.
void Multiply(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue = {});

// A left operand whose rows are scattered, as the windows of a convolution are in an image. Each row is the same
// sequence of contiguous stretches, counted from its own start. There is at least one, and it is not empty.
struct Patches {
  const float* data;
  std::span<const int64_t> row_offsets;
  std::span<const int64_t> stretch_offsets;
  int64_t stretch;
};

void Multiply(const Patches& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue);

// out += a * b, where `b` is not by columns.
void MultiplyAdd(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step);

// out = a * b in double precision, where each row of `b` is contiguous.
void Multiply(const Matrix<double>& a, const Matrix<double>& b, double* out, int64_t out_step);

}  // namespace plateau::core::simd
