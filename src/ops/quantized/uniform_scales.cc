#include "ops/quantized/uniform_scales.h"

#include <cmath>

namespace plateau::core {

UniformScales::UniformScales(const KernelContext& c, int input, std::string_view name, const Shape& shape, int64_t axis)
    : scales_(c.Input(input).Values<float>()),
      zero_points_(c.Input(input + 1).Values<int32_t>()),
      is_per_axis_(axis != -1) {
  if (axis < -1 || axis >= shape.rank())
    throw InvalidArgument("{}: expected a quantisation axis in [-1, {}), got {}", name, shape.rank(), axis);
  const Shape wanted = is_per_axis_ ? Shape{shape[static_cast<int>(axis)]} : Shape();
  if (c.Input(input).shape() != wanted || c.Input(input + 1).shape() != wanted) {
    throw InvalidArgument("{}: expected scales and zero points of shape {}, got {} and {}", name, wanted,
                          c.Input(input).shape(), c.Input(input + 1).shape());
  }
  for (const float scale : Paced(scales_)) {
    if (!(scale > 0)) throw InvalidArgument("{}: expected positive scales, got {}", name, scale);
  }
}

LevelLimits LevelLimits::OfOutput(const Attrs& attrs) {
  return {static_cast<int32_t>(attrs.Int("output_quantization_min_val")),
          static_cast<int32_t>(attrs.Int("output_quantization_max_val"))};
}

Rescaler::Rescaler(double factor, int32_t from_zero, int32_t to_zero) : from_zero_(from_zero), to_zero_(to_zero) {
  if (!std::isfinite(factor) || factor <= 0)
    throw InvalidArgument("expected scales with a positive, finite ratio, got {}", factor);
  int exponent = 0;
  multiplier_ = std::llround(std::frexp(factor, &exponent) * 0x1p31);
  if (multiplier_ > INT32_MAX) {
    multiplier_ /= 2;
    ++exponent;
  }
  if (exponent < -31) multiplier_ = 0;
  if (exponent > 30) multiplier_ = INT32_MAX;
  shift_ = 31 - std::clamp(exponent, -31, 30);
}

}  // namespace plateau::core
