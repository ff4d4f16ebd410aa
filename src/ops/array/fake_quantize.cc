// Rounding floats to the values that a quantised tensor could hold. The order of the arithmetic is TensorFlow's,
// since a last bit decides between two levels.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/array/channels.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// The levels of the FakeQuant ops: a range, moved a little so that zero is one of them.
struct NudgedRange {
  NudgedRange(float min, float max, float lowest, float highest)
      : step((max - min) / (highest - lowest)),
        per_step((highest - lowest) / (max - min)),
        all_zero(min == 0 && max == 0) {
    const float zero = std::round(std::min(std::max(lowest - min / step, lowest), highest));
    low = (lowest - zero) * step;
    high = (highest - zero) * step;
    zero_level = std::floor(-low * per_step + 0.5F);
  }

  float Round(float value) const {
    if (all_zero) return 0;
    return std::floor((std::max(std::min(value, high), low) - low) * per_step - zero_level + 0.5F) * step;
  }

  float step, per_step, low, high, zero_level;
  bool all_zero;
};

// What the three forms of FakeQuant share with their gradients.
class FakeQuant {
 public:
  explicit FakeQuant(const Attrs& attrs)
      : per_channel_(attrs.op_name().find("PerChannel") != std::string_view::npos), fixed_(attrs.Has("min")) {
    const int64_t bits = attrs.Int("num_bits");
    if (bits < 2 || bits > 16) throw InvalidArgument("num_bits: expected a value in [2, 16], got {}", bits);
    lowest_ = attrs.Bool("narrow_range") ? 1 : 0;
    highest_ = static_cast<float>((1 << bits) - 1);
    if (!fixed_) return;
    min_ = attrs.Float("min");
    max_ = attrs.Float("max");
    if (!(min_ < max_)) throw InvalidArgument("min: expected less than {}, got {}", max_, min_);
  }

  Channels ChannelsOf(const Tensor& input) const {
    if (per_channel_) RequireMinRank(input, "inputs", 1);
    return {input.shape(), per_channel_ ? input.rank() - 1 : -1};
  }

  // The limits are the last two inputs, unless they are attributes.
  std::span<const NudgedRange> Ranges(KernelContext& c, const Channels& channels) const {
    std::span<const float> mins(&min_, 1), maxes(&max_, 1);
    if (!fixed_) {
      const int first = c.input_count() - 2;
      c.Input(first, "min", per_channel_ ? 1 : 0);
      c.Input(first + 1, "max", per_channel_ ? 1 : 0);
      mins = channels.Limits<float>(c, first, "min");
      maxes = channels.Limits<float>(c, first + 1, "max");
    }
    const std::span<NudgedRange> ranges = c.Scratch<NudgedRange>(channels.count());
    for (const size_t i : Paced(ranges.size())) ranges[i] = {mins[i], maxes[i], lowest_, highest_};
    return ranges;
  }

 private:
  bool per_channel_, fixed_;
  float lowest_, highest_, min_ = 0, max_ = 0;
};

Kernel PrepareFakeQuant(const Attrs& attrs) {
  return [op = FakeQuant(attrs)](KernelContext& c) {
    const Channels channels = op.ChannelsOf(c.Input(0));
    const std::span<const NudgedRange> ranges = op.Ranges(c, channels);
    const std::span<const float> in = c.Input(0).Values<float>();
    const std::span<float> out = c.OutputOver(0, DType::kFloat32, c.Input(0).shape(), 0).MutableValues<float>();
    channels.ForEach([&](int64_t channel, int64_t i) { out[i] = ranges[channel].Round(in[i]); });
  };
}

// The gradient passes where the input was in range, and otherwise goes to the limit that it crossed.
Kernel PrepareFakeQuantGradient(const Attrs& attrs) {
  return [op = FakeQuant(attrs)](KernelContext& c) {
    RequireShape(c.Input(0), "gradients", c.Input(1).shape());
    const Channels channels = op.ChannelsOf(c.Input(1));
    const std::span<const NudgedRange> ranges = op.Ranges(c, channels);
    const std::span<const float> gradient = c.Input(0).Values<float>(), in = c.Input(1).Values<float>();
    const std::span<float> out = c.Output<float>(0, c.Input(1).shape());
    std::span<float> to_min, to_max;
    if (c.output_count() > 1) {
      to_min = c.ZeroOutput(1, DType::kFloat32, c.Input(2).shape()).MutableValues<float>();
      to_max = c.ZeroOutput(2, DType::kFloat32, c.Input(2).shape()).MutableValues<float>();
    }
    channels.ForEach([&](int64_t channel, int64_t i) {
      const NudgedRange& range = ranges[channel];
      out[i] = range.all_zero || (in[i] >= range.low && in[i] <= range.high) ? gradient[i] : 0;
      if (!to_min.empty() && in[i] < range.low) to_min[channel] += gradient[i];
      if (!to_max.empty() && in[i] > range.high) to_max[channel] += gradient[i];
    });
  };
}

// The levels of QuantizeAndDequantize: multiples of one step, which the tighter limit decides.
template <class T>
struct ScaledRange {
  void Fit(T lowest, T highest) {
    constexpr T kUnlimited = std::numeric_limits<T>::max();
    const T by_low = lowest * low > 0 ? lowest / low : kUnlimited,
            by_high = highest * high > 0 ? highest / high : kUnlimited;
    per_step = by_low < by_high ? by_low : by_high;
    step = by_low < by_high ? low / lowest : high / highest;
    (by_low < by_high ? high : low) = (by_low < by_high ? highest : lowest) * step;
  }

  T low = std::numeric_limits<T>::infinity(), high = -low, step = 0, per_step = 0;
};

Kernel PrepareQuantizeAndDequantize(const Attrs& attrs) {
  const bool is_signed = attrs.Bool("signed_input"), given = attrs.Bool("range_given");
  const bool narrow = attrs.Has("narrow_range") && attrs.Bool("narrow_range");
  const bool half_up = attrs.Has("round_mode") && attrs.Choice("round_mode", {"HALF_TO_EVEN", "HALF_UP"}) == 1;
  const int64_t axis = attrs.Has("axis") ? attrs.Int("axis") : -1,
                fixed_bits = attrs.Has("num_bits") ? attrs.Int("num_bits") : 0;
  const float min = attrs.Has("input_min") ? attrs.Float("input_min") : 0,
              max = attrs.Has("input_max") ? attrs.Float("input_max") : 0;
  return ForTypes<FloatTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const int64_t bits = c.input_count() > 3 ? c.Index(3, "num_bits") : fixed_bits;
    if (bits < 1 || bits > (is_signed ? 61 : 62)) throw InvalidArgument("num_bits: {} is out of range", bits);
    const int64_t highest = (int64_t{1} << (is_signed ? bits - 1 : bits)) - 1;
    const int64_t lowest = !is_signed ? 0 : narrow ? -highest : -highest - 1;

    const Channels channels(c.Input(0).shape(), axis);
    const std::span<const T> in = c.Input(0).Values<T>();
    const std::span<ScaledRange<T>> ranges = c.Scratch<ScaledRange<T>>(channels.count());
    std::fill(ranges.begin(), ranges.end(), ScaledRange<T>());
    if (given) {
      for (const int64_t i : Paced(channels.count())) {
        ranges[i].low = c.input_count() > 1 ? channels.Limits<T>(c, 1, "input_min")[i] : min;
        ranges[i].high = c.input_count() > 1 ? channels.Limits<T>(c, 2, "input_max")[i] : max;
        if (axis == -1 && !(ranges[i].low <= ranges[i].high)) {
          throw InvalidArgument("input_min: expected at most {}, got {}", ranges[i].high, ranges[i].low);
        }
      }
    } else {
      channels.ForEach([&](int64_t channel, int64_t i) {
        ranges[channel].low = std::min(ranges[channel].low, in[i]);
        ranges[channel].high = std::max(ranges[channel].high, in[i]);
      });
    }
    for (ScaledRange<T>& range : ranges) range.Fit(static_cast<T>(lowest), static_cast<T>(highest));

    const std::span<T> out = c.Output<T>(0, c.Input(0).shape());
    channels.ForEach([&](int64_t channel, int64_t i) {
      const ScaledRange<T>& range = ranges[channel];
      const T level = (given ? std::max(std::min(in[i], range.high), range.low) : in[i]) * range.per_step;
      out[i] = (half_up ? std::floor(level + T{0.5}) : std::rint(level)) * range.step;
    });
  });
}

// The gradient passes where the input was in range, and the limits get none.
Kernel PrepareQuantizeAndDequantizeGrad(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [axis = attrs.Int("axis")]<class T>(KernelContext& c) {
    RequireShape(c.Input(0), "gradients", c.Input(1).shape());
    const Channels channels(c.Input(1).shape(), axis);
    const auto lows = channels.Limits<T>(c, 2, "input_min"), highs = channels.Limits<T>(c, 3, "input_max");
    const std::span<const T> gradient = c.Input(0).Values<T>(), in = c.Input(1).Values<T>();
    const std::span<T> out = c.Output<T>(0, c.Input(1).shape());
    channels.ForEach([&](int64_t channel, int64_t i) {
      out[i] = in[i] >= lows[channel] && in[i] <= highs[channel] ? gradient[i] : 0;
    });
    for (const int limit : {1, 2}) c.ZeroOutput(limit, kDTypeOf<T>, c.Input(limit + 1).shape());
  });
}

constexpr OpDef kOps[] = {
    {"FakeQuantWithMinMaxArgs",
     "inputs: float32 -> outputs: float32; min = -6.0, max = 6.0, num_bits = 8, narrow_range = false", PrepareFakeQuant,
     kPure, shapes::Like<0>},
    {"FakeQuantWithMinMaxVars",
     "inputs: float32, min: float32, max: float32 -> outputs: float32; num_bits = 8, narrow_range = false",
     PrepareFakeQuant, kPure, shapes::Like<0>},
    {"FakeQuantWithMinMaxVarsPerChannel",
     "inputs: float32, min: float32, max: float32 -> outputs: float32; num_bits = 8, narrow_range = false",
     PrepareFakeQuant, kPure, shapes::Like<0>},
    {"FakeQuantWithMinMaxArgsGradient",
     "gradients: float32, inputs: float32 -> backprops: float32; min = -6.0, max = 6.0, num_bits = 8, narrow_range = "
     "false",
     PrepareFakeQuantGradient},
    {"FakeQuantWithMinMaxVarsGradient",
     "gradients: float32, inputs: float32, min: float32, max: float32 -> backprops_wrt_input: float32, "
     "backprop_wrt_min: float32, backprop_wrt_max: float32; num_bits = 8, narrow_range = false",
     PrepareFakeQuantGradient},
    {"FakeQuantWithMinMaxVarsPerChannelGradient",
     "gradients: float32, inputs: float32, min: float32, max: float32 -> backprops_wrt_input: float32, "
     "backprop_wrt_min: float32, backprop_wrt_max: float32; num_bits = 8, narrow_range = false",
     PrepareFakeQuantGradient},
    {"QuantizeAndDequantize",
     "input: T -> output: T; signed_input = true, num_bits = 8, range_given = false, input_min = 0.0, input_max = 0.0",
     PrepareQuantizeAndDequantize, kWidensHalves, shapes::Like<0>},
    {"QuantizeAndDequantizeV2",
     "input: T, input_min: T, input_max: T -> output: T; signed_input = true, num_bits = 8, range_given = false, "
     "round_mode = 'HALF_TO_EVEN', narrow_range = false, axis = -1",
     PrepareQuantizeAndDequantize, kWidensHalves, shapes::Like<0>},
    {"QuantizeAndDequantizeV3",
     "input: T, input_min: T, input_max: T, num_bits: int32 -> output: T; signed_input = true, range_given = true, "
     "narrow_range = false, axis = -1",
     PrepareQuantizeAndDequantize, kWidensHalves, shapes::Like<0>},
    {"QuantizeAndDequantizeV4",
     "input: T, input_min: T, input_max: T -> output: T; signed_input = true, num_bits = 8, range_given = false, "
     "round_mode = 'HALF_TO_EVEN', narrow_range = false, axis = -1",
     PrepareQuantizeAndDequantize, kWidensHalves, shapes::Like<0>},
    {"QuantizeAndDequantizeV4Grad",
     "gradients: T, input: T, input_min: T, input_max: T -> input_backprop: T, input_min_backprop: T, "
     "input_max_backprop: T; axis = -1",
     PrepareQuantizeAndDequantizeGrad, kWidensHalves},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
