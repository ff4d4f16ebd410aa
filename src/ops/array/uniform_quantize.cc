// Quantisation by a scale and a zero point, for the whole tensor or for each index of one axis.
#include <algorithm>
#include <cmath>

#include "base/quantized.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

using UniformLevelTypes = Types<int8_t, uint8_t, int32_t>;

DType LevelType(const Attrs& attrs, std::string_view quantized, std::string_view real) {
  if (attrs.Type(real) != DType::kFloat32) ThrowUnsupportedDType(attrs.Type(real));
  return StorageOf(attrs.Type(quantized));
}

// Calls `visit(index, scale, zero point)` for each element of input 0.
template <class Visit>
void ForEachElement(const KernelContext& c, int64_t axis, const Visit& visit) {
  const Tensor &input = c.Input(0), &scales = c.Input(1), &zero_points = c.Input(2);
  if (axis >= input.rank())
    throw InvalidArgument("quantization_axis: expected less than {}, got {}", input.rank(), axis);
  const Shape shape = axis < 0 ? Shape() : Shape{input.dim(static_cast<int>(axis))};
  if (scales.shape() != shape || zero_points.shape() != shape) {
    throw InvalidArgument("expected scales and zero points of shape {}, got {} and {}", shape, scales.shape(),
                          zero_points.shape());
  }
  if (input.size() == 0) return;
  const int64_t stretch = input.shape().Product(static_cast<int>(axis) + 1, input.rank());
  Pace pace;
  for (int64_t first = 0; first < input.size(); first += stretch) {
    pace.Step();
    const int64_t channel = first / stretch % scales.size();
    const float scale = scales.Values<float>()[channel];
    const int32_t zero_point = zero_points.Values<int32_t>()[channel];
    for (const int64_t i : Paced(first, first + stretch)) visit(i, scale, zero_point);
  }
}

Kernel PrepareUniformQuantize(const Attrs& attrs) {
  const DType dtype = attrs.Type("Tout");
  const int64_t axis = attrs.IntAtLeast("quantization_axis", -1);
  const double lowest = static_cast<int32_t>(attrs.Int("quantization_min_val"));
  const double highest = static_cast<int32_t>(attrs.Int("quantization_max_val"));
  return ForTypes<UniformLevelTypes>(LevelType(attrs, "Tout", "Tin"), [=]<class T>(KernelContext& c) {
    const std::span<const float> x = c.Input(0).Values<float>();
    T* levels = reinterpret_cast<T*>(c.Output(0, dtype, c.Input(0).shape()).mutable_bytes());
    ForEachElement(c, axis, [&](int64_t i, float scale, double zero_point) {
      const double level = std::floor(x[i] * (1 / scale) + 0.5F) + zero_point;
      levels[i] = static_cast<T>(static_cast<int32_t>(std::fmin(std::fmax(level, lowest), highest)));
    });
  });
}

Kernel PrepareUniformDequantize(const Attrs& attrs) {
  const int64_t axis = attrs.IntAtLeast("quantization_axis", -1);
  return ForTypes<UniformLevelTypes>(LevelType(attrs, "Tin", "Tout"), [axis]<class T>(KernelContext& c) {
    const T* levels = reinterpret_cast<const T*>(c.Input(0).bytes());
    const std::span<float> x = c.Output<float>(0, c.Input(0).shape());
    ForEachElement(c, axis, [&](int64_t i, float scale, int64_t zero_point) {
      x[i] = static_cast<float>(levels[i] - zero_point) * scale;
    });
  });
}

constexpr std::string_view kSignature =
    "input: Tin, scales: float32, zero_points: int32 -> output: Tout; quantization_axis = -1, quantization_min_val, "
    "quantization_max_val";

constexpr OpDef kOps[] = {
    {"UniformQuantize", kSignature, PrepareUniformQuantize},
    {"UniformDequantize", kSignature, PrepareUniformDequantize},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
