#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "simd/gemm.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Which axes of some weights are the columns of their matrix. The others are its rows, or depth.
enum class Packing : uint8_t {
  kLastAxis,     // Dense layers and convolution filters.
  kLastTwoAxes,  // Attention's heads and their features.
  kTransposed,   // The first of two, or the first three of the filter of a transposed convolution.
};

// Float32 weights in the order that the matrix kernels read them. Immutable.
//
// Packing only permutes and pads, so the source can be dropped and rebuilt.
class PackedMatrix final : public Object {
 public:
  static constexpr std::string_view kKind = "packed matrix";

  // A source with too few axes, or too many to transpose, is INVALID_ARGUMENT.
  PackedMatrix(const Account& account, const Tensor& source, Packing packing);

  std::string_view kind() const override { return kKind; }

  const Shape& source_shape() const { return source_shape_; }
  std::span<const int64_t> depth_dims() const { return depth_dims_; }
  std::span<const int64_t> column_dims() const { return column_dims_; }
  int64_t depth() const { return depth_; }
  int64_t width() const { return width_; }
  simd::Panels panels() const { return panels_; }

  Tensor Unpack(const Account& account) const;

 private:
  const Shape source_shape_;
  const bool transposed_;
  std::span<const int64_t> depth_dims_;  // These two point into `source_shape_`.
  std::span<const int64_t> column_dims_;
  int64_t depth_ = 0;
  int64_t width_ = 0;
  Tensor packed_;
  simd::Panels panels_ = {};
};

}  // namespace plateau::core
