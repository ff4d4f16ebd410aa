#include "resource/packed_matrix.h"

#include <cmath>

#include "simd/reduce.h"

namespace plateau::core {

PackedMatrix::PackedMatrix(const Account& account, const Tensor& source, Packing packing)
    : source_shape_(source.shape()), transposed_(packing == Packing::kTransposed) {
  const int split = source.rank() - (packing == Packing::kLastTwoAxes ? 2 : 1);
  if (split < 1 || (transposed_ && split != 1 && split != 3))
    throw InvalidArgument("weights: expected a matrix, got shape {}", source.shape());
  depth_dims_ = source_shape_.dims().first(split);
  column_dims_ = source_shape_.dims().subspan(split);
  auto matrix = simd::Matrix<float>::Dense(source.Values<float>().data(), source_shape_.Product(0, split),
                                           source_shape_.Product(split, source.rank()));
  if (transposed_) {
    matrix = matrix.Transposed();
    std::swap(depth_dims_, column_dims_);
  }
  depth_ = matrix.rows;
  width_ = matrix.columns;
  packed_ = Tensor::Allocate(account, DType::kFloat32, {source.size() == 0 ? 0 : depth_ * simd::PackedWidth(width_)});
  panels_ = simd::Panels::Packed(packed_.Values<float>().data(), depth_, width_);
  if (source.size() == 0) return;
  simd::Pack(matrix, packed_.MutableValues<float>().data());
  float sum = 0;
  simd::ReduceRows(simd::Reduction::kSum, panels_.data, &sum, 1, packed_.size());
  panels_.is_finite = std::isfinite(sum);
}

Tensor PackedMatrix::Unpack(const Account& account) const {
  Tensor source = Tensor::Allocate(account, DType::kFloat32, source_shape_);
  if (source.size() == 0) return source;
  const std::span<float> values = source.MutableValues<float>();
  const simd::Panels packed = panels();
  for (int64_t row = 0; row < depth_; ++row) {
    for (int64_t column = 0; column < width_; ++column) {
      values[transposed_ ? column * depth_ + row : row * width_ + column] = packed(row, column);
    }
  }
  return source;
}

}  // namespace plateau::core
