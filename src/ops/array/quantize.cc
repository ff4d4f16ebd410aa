// Between floats and the quantised dtypes. The order of the arithmetic is TensorFlow's, since a last bit decides
// between two levels.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/quantized.h"
#include "ops/array/channels.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

enum class Mode : uint8_t { kMinCombined, kMinFirst, kScaled };

using LevelTypes = Types<int8_t, uint8_t, int16_t, uint16_t, int32_t>;

// The integer dtype with the same bits.
DType LevelType(DType quantized) {
  if (StorageOf(quantized) == quantized) ThrowUnsupportedDType(quantized);
  return StorageOf(quantized);
}

struct Scheme {
  explicit Scheme(const Attrs& attrs)
      : mode(static_cast<Mode>(attrs.Choice("mode", {"MIN_COMBINED", "MIN_FIRST", "SCALED"}))),
        axis(attrs.Int("axis")) {
    VisitType(LevelTypes(), LevelType(attrs.Type("T")), [this]<class T>() {
      lowest = std::numeric_limits<T>::min();
      highest = std::numeric_limits<T>::max();
    });
    scaled_lowest = static_cast<float>(lowest + (attrs.Bool("narrow_range") ? 1 : 0));
    if (mode == Mode::kMinFirst && axis != -1)
      throw Unimplemented("axis: MIN_FIRST takes one range for the whole tensor");
  }

  Mode mode;
  int64_t axis;
  double lowest = 0, highest = 0;
  float scaled_lowest;
};

// From the floats of one range to levels, which may still be out of the dtype's range.
class Encoder {
 public:
  Encoder(const Scheme& scheme, float min, float max) : low(min), high(max) {
    const double levels = scheme.highest - scheme.lowest;
    if (scheme.mode == Mode::kScaled) {
      constexpr float kUnlimited = std::numeric_limits<float>::max();
      const auto highest = static_cast<float>(scheme.highest);
      scale_ = std::min(scheme.scaled_lowest * min > 0 ? scheme.scaled_lowest / min : kUnlimited,
                        highest * max > 0 ? highest / max : kUnlimited);
      low = scheme.scaled_lowest / scale_;
      high = highest / scale_;
    } else if (scheme.mode == Mode::kMinFirst) {
      scale_ = max == min ? 0 : static_cast<float>(levels / (max - min));
      shift_ = std::round(min * scale_) - static_cast<float>(scheme.lowest);
    } else {
      scale_ = static_cast<float>(levels / (max - min));
      shift_ = static_cast<float>(-scheme.lowest);
    }
  }

  float Encode(const Scheme& scheme, bool to_even, float value) const {
    if (scheme.mode == Mode::kMinFirst) return std::round(value * scale_) - shift_;
    value = std::max(std::min(value, high), low);
    if (scheme.mode == Mode::kScaled) return to_even ? std::rint(value * scale_) : std::round(value * scale_);
    return scheme.lowest < 0 ? std::round((value - low) * scale_ - shift_) : std::floor((value - low) * scale_ + 0.5F);
  }

  float low, high;

 private:
  float scale_, shift_ = 0;
};

Kernel PrepareQuantize(const Attrs& attrs) {
  const Scheme scheme(attrs);
  const DType dtype = attrs.Type("T");
  const float least_range = attrs.Float("ensure_minimum_range");
  const bool to_even = attrs.Choice("round_mode", {"HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"}) == 1;
  if (to_even && scheme.mode != Mode::kScaled) throw InvalidArgument("round_mode: HALF_TO_EVEN needs the mode SCALED");
  return ForTypes<LevelTypes>(LevelType(dtype), [=]<class T>(KernelContext& c) {
    const Channels channels(c.Input(0).shape(), scheme.axis);
    const auto mins = channels.Limits<float>(c, 1, "min_range"), maxes = channels.Limits<float>(c, 2, "max_range");
    const Shape limits_shape = scheme.axis == -1 ? Shape() : Shape{channels.count()};
    const std::span<float> lows = c.Output<float>(1, limits_shape), highs = c.Output<float>(2, limits_shape);
    const std::span<Encoder> encoders = c.Scratch<Encoder>(channels.count());
    for (const int64_t i : Paced(channels.count())) {
      if (maxes[i] < mins[i]) throw InvalidArgument("max_range: expected at least {}, got {}", mins[i], maxes[i]);
      const float min = std::min(mins[i], 0.0F),
                  margin = std::max({1.0F, std::abs(mins[i]), std::abs(maxes[i])}) * least_range;
      encoders[i] = {scheme, min, std::max({0.0F, maxes[i], min + margin})};
      lows[i] = encoders[i].low;
      highs[i] = encoders[i].high;
    }
    const std::span<const float> in = c.Input(0).Values<float>();
    auto* out = reinterpret_cast<T*>(c.Output(0, dtype, c.Input(0).shape()).mutable_bytes());
    channels.ForEach([&](int64_t channel, int64_t i) {
      const double level = encoders[channel].Encode(scheme, to_even, in[i]);
      out[i] = static_cast<T>(level > scheme.lowest ? std::min(level, scheme.highest) : scheme.lowest);
    });
  });
}

// A level stands for `(level + shift) * step + base`.
struct Decoder {
  Decoder(const Scheme& scheme, float min, float max) {
    const auto lowest = static_cast<float>(scheme.lowest), highest = static_cast<float>(scheme.highest);
    if (scheme.mode == Mode::kScaled) {
      step = lowest == 0 ? max / highest : std::max(min / scheme.scaled_lowest, max / highest);
      return;
    }
    step = (max - min) / (highest - lowest);
    if (scheme.mode == Mode::kMinFirst) {
      base = (max == min ? min : std::round(min / step) * step) - lowest * step;
    } else {
      shift = -lowest;
      base = min;
    }
  }

  float step, shift = 0, base = 0;
};

Kernel PrepareDequantize(const Attrs& attrs) {
  if (attrs.Type("dtype") != DType::kFloat32) ThrowUnsupportedDType(attrs.Type("dtype"));
  return ForTypes<LevelTypes>(LevelType(attrs.Type("T")), [scheme = Scheme(attrs)]<class T>(KernelContext& c) {
    const Channels channels(c.Input(0).shape(), scheme.axis);
    const auto mins = channels.Limits<float>(c, 1, "min_range"), maxes = channels.Limits<float>(c, 2, "max_range");
    const std::span<Decoder> decoders = c.Scratch<Decoder>(channels.count());
    for (const int64_t i : Paced(channels.count())) decoders[i] = {scheme, mins[i], maxes[i]};
    const auto* in = reinterpret_cast<const T*>(c.Input(0).bytes());
    const std::span<float> out = c.Output<float>(0, c.Input(0).shape());
    channels.ForEach([&](int64_t channel, int64_t i) {
      out[i] = (static_cast<float>(in[i]) + decoders[channel].shift) * decoders[channel].step + decoders[channel].base;
    });
  });
}

constexpr OpDef kOps[] = {
    {"QuantizeV2",
     "input: float32, min_range: float32, max_range: float32 -> output: T, output_min: float32, output_max: float32; "
     "mode = 'MIN_COMBINED', round_mode = 'HALF_AWAY_FROM_ZERO', narrow_range = false, axis = -1, ensure_minimum_range "
     "= 0.01",
     PrepareQuantize, kPure, shapes::Like<0>},
    {"Dequantize",
     "input: T, min_range: float32, max_range: float32 -> output: dtype; mode = 'MIN_COMBINED', narrow_range = false, "
     "axis = -1, dtype = float32",
     PrepareDequantize, kWidensHalves, shapes::Like<0>},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
