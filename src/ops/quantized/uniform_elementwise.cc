// The `UniformQuantized*` ops that work element by element.
#include "base/quantized.h"
#include "ops/array/channels.h"
#include "ops/math/broadcast.h"
#include "ops/quantized/level_range.h"
#include "ops/quantized/uniform_scales.h"

namespace plateau::core {
namespace {

using enum DType;

int32_t AsCast32(int32_t level) { return static_cast<int32_t>(AsCast(level)); }

Kernel PrepareUniformRequantize(const Attrs& attrs) {
  const int64_t from_axis = attrs.IntAtLeast("input_quantization_axis", -1);
  const int64_t to_axis = attrs.IntAtLeast("output_quantization_axis", -1);
  if (from_axis >= 0 && to_axis >= 0 && from_axis != to_axis)
    throw InvalidArgument("expected one quantisation axis for the input and the output, got {} and {}", from_axis,
                          to_axis);
  TypeAmong(attrs, "Tout", {kQInt8});
  const LevelLimits limits = LevelLimits::OfOutput(attrs);
  return ForTypes<Types<int8_t, int32_t>>(
      StorageOf(TypeAmong(attrs, "Tin", {kQInt8, kQInt32})), [=]<class T>(KernelContext& c) {
        const Shape& shape = c.Input(0).shape();
        const UniformScales from(c, 1, "input", shape, from_axis), to(c, 3, "output", shape, to_axis);
        const Channels channels(shape, std::max(from_axis, to_axis));
        const std::span<Rescaler> rescalers = c.Scratch<Rescaler>(channels.count());
        for (const int64_t i : Paced(channels.count()))
          rescalers[i] = {double{from.scale(i)} / to.scale(i), from.zero_point(i), to.zero_point(i)};
        const std::span<const T> levels = LevelsOf<T>(c.Input(0));
        const std::span<int8_t> out = MutableLevelsOf<int8_t>(c.Output(0, kQInt8, shape));
        channels.ForEach([&](int64_t channel, int64_t i) {
          out[i] = static_cast<int8_t>(limits.Clamp(rescalers[channel](AsCast32(levels[i]))));
        });
      });
}

// An operand of a sum of shape `sum`, at the sum's scales and around 0.
std::span<const int32_t> RescaleTerm(KernelContext& c, int input, std::string_view name, int64_t axis, const Shape& sum,
                                     int64_t sum_axis, const UniformScales& to) {
  const Shape& shape = c.Input(input).shape();
  const UniformScales from(c, 2 + 2 * input, name, shape, axis);
  if (to.is_per_axis()) {
    const int64_t aligned = sum_axis - (sum.rank() - shape.rank());
    if (aligned < 0 || (axis >= 0 && axis != aligned) ||
        shape[static_cast<int>(aligned)] != sum[static_cast<int>(sum_axis)])
      throw InvalidArgument("{}: shape {} and quantisation axis {} do not fit the output's {} and {}", name, shape,
                            axis, sum, sum_axis);
    axis = aligned;
  }
  const Channels channels(shape, axis);
  const std::span<Rescaler> rescalers = c.Scratch<Rescaler>(channels.count());
  for (const int64_t i : Paced(channels.count()))
    rescalers[i] = {double{from.scale(i)} / to.scale(i), from.zero_point(i), 0};
  const std::span<const int32_t> levels = LevelsOf<int32_t>(c.Input(input));
  const std::span<int32_t> term = c.Scratch<int32_t>(shape.size());
  channels.ForEach([&](int64_t channel, int64_t i) { term[i] = AsCast32(rescalers[channel](AsCast32(levels[i]))); });
  return term;
}

Kernel PrepareUniformAdd(const Attrs& attrs) {
  TypeAmong(attrs, "T", {kQInt32});
  return [lhs_axis = attrs.Int("lhs_quantization_axis"), rhs_axis = attrs.Int("rhs_quantization_axis"),
          axis = attrs.Int("output_quantization_axis"), limits = LevelLimits::OfOutput(attrs)](KernelContext& c) {
    const Shape shape = BroadcastShapes(c.Input(0).shape(), c.Input(1).shape());
    const UniformScales to(c, 6, "output", shape, axis);
    const std::span<const int32_t> lhs = RescaleTerm(c, 0, "lhs", lhs_axis, shape, axis, to);
    const std::span<const int32_t> rhs = RescaleTerm(c, 1, "rhs", rhs_axis, shape, axis, to);
    const std::span<int32_t> out = MutableLevelsOf<int32_t>(c.Output(0, kQInt32, shape));
    if (out.empty()) return;
    const BroadcastPlan plan(shape, {&c.Input(0).shape(), &c.Input(1).shape()});
    InPieces(shape.size(), [&](int64_t begin, int64_t end) {
      plan.ForEachElement(begin, end,
                          [&](int64_t i, const int64_t* at) { out[i] = WrappingAdd(lhs[at[0]], rhs[at[1]]); });
    });
    Channels(shape, axis).ForEach([&](int64_t channel, int64_t i) {
      out[i] = limits.Clamp(WrappingAdd(out[i], to.zero_point(channel)));
    });
  };
}

Kernel PrepareClip(const Attrs& attrs) {
  TypeAmong(attrs, "T", {kQInt32});
  return [axis = attrs.Int("quantization_axis")](KernelContext& c) {
    const Channels channels(c.Input(0).shape(), axis);
    const Shape wanted = axis == -1 ? Shape() : Shape{channels.count()};
    for (int i = 1; i <= 4; ++i) {
      if (c.Input(i).shape() != wanted)
        throw InvalidArgument("expected limits, scales and zero points of shape {}, got {}", wanted,
                              c.Input(i).shape());
    }
    const auto levels = LevelsOf<int32_t>(c.Input(0)), lows = LevelsOf<int32_t>(c.Input(1)),
               highs = LevelsOf<int32_t>(c.Input(2));
    const std::span<int32_t> out = MutableLevelsOf<int32_t>(c.Output(0, kQInt32, c.Input(0).shape()));
    channels.ForEach(
        [&](int64_t channel, int64_t i) { out[i] = std::min(std::max(levels[i], lows[channel]), highs[channel]); });
  };
}

void AddShape(ShapeContext& c) { c.Set(Broadcasted(c.DimsOf(0), c.DimsOf(1))); }

constexpr OpDef kOps[] = {
    {"UniformRequantize",
     "input: Tin, input_scales: float32, input_zero_points: int32, output_scales: float32, output_zero_points: int32 "
     "-> output: Tout; input_quantization_axis = -1, input_quantization_min_val, input_quantization_max_val, "
     "output_quantization_axis = -1, output_quantization_min_val, output_quantization_max_val",
     PrepareUniformRequantize, kPure, shapes::Like<0>},
    {"UniformQuantizedAdd",
     "lhs: T, rhs: T, lhs_scales: float32, lhs_zero_points: int32, rhs_scales: float32, rhs_zero_points: int32, "
     "output_scales: float32, output_zero_points: int32 -> output: T; lhs_quantization_axis = -1, "
     "lhs_quantization_min_val, lhs_quantization_max_val, rhs_quantization_axis = -1, rhs_quantization_min_val, "
     "rhs_quantization_max_val, output_quantization_axis = -1, output_quantization_min_val, "
     "output_quantization_max_val",
     PrepareUniformAdd, kPure, AddShape},
    {"UniformQuantizedClipByValue",
     "operand: T, min: T, max: T, scales: float32, zero_points: int32 -> output: T; quantization_axis = -1, "
     "quantization_min_val, quantization_max_val",
     PrepareClip, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
