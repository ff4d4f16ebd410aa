// Colour spaces, and adjustments of hue, saturation and contrast.
#include <algorithm>
#include <array>
#include <cmath>

#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

template <class T>
using Color = std::array<T, 3>;

// Hue is a fraction of a turn, from red.
template <class T>
T Hue(const Color<T>& rgb, T highest, T range) {
  if (!(range > 0)) return 0;
  const auto [red, green, blue] = rgb;
  const T unit = 1 / range * (T{1} / 6);
  const T hue = red == highest     ? unit * (green - blue)
                : green == highest ? unit * (blue - red) + T{2} / 6
                                   : unit * (red - green) + T{4} / 6;
  return hue < 0 ? hue + 1 : hue;
}

// The colour of this hue whose channels span [lowest, lowest + range].
template <class T>
Color<T> FromHue(T hue, T lowest, T range) {
  const auto channel = [&](T share) { return lowest + range * std::clamp<T>(share, 0, 1); };
  return {channel(std::abs(6 * hue - 3) - 1), channel(2 - std::abs(6 * hue - 2)), channel(2 - std::abs(6 * hue - 4))};
}

template <class T>
Color<T> RgbToHsv(const Color<T>& rgb) {
  const T highest = std::ranges::max(rgb), range = highest - std::ranges::min(rgb);
  return {Hue(rgb, highest, range), highest > 0 ? range / highest : 0, highest};
}

template <class T>
Color<T> HsvToRgb(const Color<T>& hsv) {
  const auto [hue, saturation, value] = hsv;
  return FromHue(hue, (1 - saturation) * value, saturation * value);
}

// Maps each pixel of input 0.
template <class T, class Map>
void MapColors(KernelContext& c, int least_rank, const Map& map) {
  const Shape shape = c.Input(0).shape();
  if (shape.rank() < least_rank || shape.last() != 3) {
    throw InvalidArgument("images: expected rank {} or more and 3 channels, got {}", least_rank, shape);
  }
  const T* in = c.Input(0).Values<T>().data();
  T* out = c.OutputOver(0, kDTypeOf<T>, shape, 0).template MutableValues<T>().data();
  c.run().ParallelFor(shape.size() / 3, 32, [&](int64_t begin, int64_t end) {
    for (int64_t i = 3 * begin; i < 3 * end; i += 3)
      std::ranges::copy(map(Color<T>{in[i], in[i + 1], in[i + 2]}), out + i);
  });
}

template <class T, class Map>
void ConvertColors(KernelContext& c, const Map& convert) {
  const Shape& shape = c.Input(0).shape();
  if (shape.rank() > 0 && shape.last() != 3) throw FailedPrecondition("images: expected 3 channels, got {}", shape);
  MapColors<T>(c, 1, convert);
}

Kernel PrepareRgbToHsv(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) { ConvertColors<T>(c, RgbToHsv<T>); });
}

Kernel PrepareHsvToRgb(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) { ConvertColors<T>(c, HsvToRgb<T>); });
}

// This keeps the extremes of each pixel even when they are negative, which a detour through HSV would not.
void ComputeAdjustHue(KernelContext& c) {
  MapColors<float>(c, 3, [delta = c.Scalar<float>(1, "delta")](const Color<float>& rgb) {
    const auto [lowest, highest] = std::ranges::minmax(rgb);
    const float hue = Hue(rgb, highest, highest - lowest) + delta;
    return FromHue(hue - std::floor(hue), lowest, highest - lowest);
  });
}

void ComputeAdjustSaturation(KernelContext& c) {
  MapColors<float>(c, 3, [scale = c.Scalar<float>(1, "scale")](const Color<float>& rgb) {
    const auto [hue, saturation, value] = RgbToHsv(rgb);
    return HsvToRgb<float>({hue, std::min(1.0f, std::max(0.0f, saturation * scale)), value});
  });
}

// Scales each channel of each image about its mean.
void ComputeAdjustContrast(KernelContext& c) {
  const Shape shape = c.Input(0).shape();
  if (shape.rank() < 3) throw InvalidArgument("images: expected rank 3 or more, got {}", shape);
  const float factor = c.Scalar<float>(1, "contrast_factor");
  const float* in = c.Input(0).Values<float>().data();
  float* out = c.OutputOver(0, DType::kFloat32, shape, 0).MutableValues<float>().data();
  if (shape.size() == 0) return;

  const int64_t channels = shape.last(), image_size = shape.Product(shape.rank() - 3, shape.rank());
  const int64_t pixels = image_size / channels;
  c.run().ParallelFor(shape.size() / image_size, 4 * image_size, [&](int64_t begin, int64_t end) {
    for (const int64_t plane : Paced(begin * channels, end * channels)) {
      const int64_t first = plane / channels * image_size + plane % channels;
      double sum = 0;
      Pace pace;
      for (int64_t i = first; i < first + image_size; i += channels) {
        pace.Step();
        sum += in[i];
      }
      const auto mean = static_cast<float>(sum / static_cast<double>(pixels));
      for (int64_t i = first; i < first + image_size; i += channels) {
        pace.Step();
        out[i] = (in[i] - mean) * factor + mean;
      }
    }
  });
}

constexpr OpDef kOps[] = {
    {"RGBToHSV", "images: T -> output: T; T = float32", PrepareRgbToHsv, kWidensHalves, shapes::Like<0>},
    {"HSVToRGB", "images: T -> output: T; T = float32", PrepareHsvToRgb, kWidensHalves, shapes::Like<0>},
    {"AdjustHue", "images: T, delta: float32 -> output: T; T = float32", Plain<ComputeAdjustHue>, kWidensHalves,
     shapes::Like<0>},
    {"AdjustSaturation", "images: T, scale: float32 -> output: T; T = float32", Plain<ComputeAdjustSaturation>,
     kWidensHalves, shapes::Like<0>},
    {"AdjustContrastv2", "images: T, contrast_factor: float32 -> output: T; T = float32", Plain<ComputeAdjustContrast>,
     kWidensHalves, shapes::Like<0>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
