// For the `UniformQuantized*` ops, whose tensors have a scale and a zero point, or a pair for each place along an axis.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "ops/op.h"

namespace plateau::core {

class UniformScales {
 public:
  // From this input and the next, for a tensor of `shape`. Scales must be positive.
  UniformScales(const KernelContext& c, int input, std::string_view name, const Shape& shape, int64_t axis);

  bool is_per_axis() const { return is_per_axis_; }
  float scale(int64_t channel) const { return scales_[is_per_axis_ ? channel : 0]; }
  int32_t zero_point(int64_t channel) const { return zero_points_[is_per_axis_ ? channel : 0]; }
  std::span<const int32_t> zero_points() const { return zero_points_; }

 private:
  std::span<const float> scales_;
  std::span<const int32_t> zero_points_;
  bool is_per_axis_;
};

struct LevelLimits {
  // By `output_quantization_min_val` and its maximum.
  static LevelLimits OfOutput(const Attrs& attrs);

  int32_t Clamp(int32_t level) const { return std::max(std::min(level, highest), lowest); }

  int32_t lowest = INT32_MIN;
  int32_t highest = INT32_MAX;
};

// Carries levels from one scale to another, with a multiplier of 31 bits and a shift.
class Rescaler {
 public:
  Rescaler(double factor, int32_t from_zero, int32_t to_zero);

  int32_t operator()(int32_t level) const {
    const int64_t scaled = (WrappingSubtract(level, from_zero_) * multiplier_ + (int64_t{1} << (shift_ - 1))) >> shift_;
    return WrappingAdd(static_cast<int32_t>(std::clamp<int64_t>(scaled, INT32_MIN, INT32_MAX)), to_zero_);
  }

 private:
  int64_t multiplier_;
  int shift_;
  int32_t from_zero_;
  int32_t to_zero_;
};

}  // namespace plateau::core
