// The `Quantized*` ops that pool, resize and normalise images.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/quantized.h"
#include "ops/image/resize_grid.h"
#include "ops/nn/window.h"
#include "ops/nn/window_shapes.h"
#include "ops/quantized/level_range.h"
#include "simd/batches.h"

namespace plateau::core {
namespace {

using enum DType;

template <class T, bool kAverage>
void PoolPixel(const Windows& windows, const T* images, int64_t pixel, int32_t* sums, T* out) {
  const WindowAxis &down = windows.axes[1], &across = windows.axes[2];
  const WindowAxis::Inside ys = down.At(pixel / across.output % down.output), xs = across.At(pixel % across.output);
  const int64_t depth = windows.channels, image = pixel / across.output / down.output;
  const int64_t taps = (ys.end - ys.begin) * (xs.end - xs.begin);
  CountWork(taps * depth);
  std::fill_n(sums, kAverage ? depth : 0, 0);
  std::fill_n(out, depth, std::numeric_limits<T>::min());
  for (int64_t y = ys.origin + ys.begin; y < ys.origin + ys.end; ++y) {
    for (int64_t x = xs.origin + xs.begin; x < xs.origin + xs.end; ++x) {
      const T* from = images + ((image * down.input + y) * across.input + x) * depth;
      if constexpr (kAverage) {
        simd::FillInBatches(sums, depth, [=](int64_t i) { return WrappingAdd<int32_t>(sums[i], from[i]); });
      } else {
        simd::FillInBatches(out, depth, [=](int64_t i) { return std::max(out[i], from[i]); });
      }
    }
  }
  for (int64_t i = 0; kAverage && i < depth; ++i) out[i] = static_cast<T>(sums[i] / std::max<int64_t>(taps, 1));
}

template <bool kAverage>
Kernel PreparePool(const Attrs& attrs) {
  const DType dtype = TypeAmong(attrs, "T", {kQUInt8, kQInt8});
  const WindowOptions options(attrs, ImageFormat());
  const Spatial size = options.format.PickFactors(attrs.Ints("ksize"), "ksize");
  return ForTypes<Types<uint8_t, int8_t>>(StorageOf(dtype), [=]<class T>(KernelContext& c) {
    LevelRange::Read(c, dtype, 1).Write(c);
    const Windows windows(options, c.Input(0).shape(), size);
    const int64_t depth = windows.channels;
    const std::span<T> out = MutableLevelsOf<T>(c.Output(0, dtype, windows.OutputShape(depth)));
    if (out.empty()) return;
    const T* images = LevelsOf<T>(c.Input(0)).data();
    const std::span<int32_t> sums = c.Scratch<int32_t>(depth * c.run().threads);
    const int64_t cost = std::min(windows.window_size(), c.Input(0).size() / depth) * depth;
    c.run().ParallelForWorkers(windows.output_pixels(), cost + 16, [&](int worker, int64_t begin, int64_t end) {
      for (int64_t pixel = begin; pixel < end; ++pixel)
        PoolPixel<T, kAverage>(windows, images, pixel, &sums[worker * depth], &out[pixel * depth]);
    });
  });
}

// The two pixels of the source around one of the result, along an axis.
struct Neighbours {
  Neighbours(const ResizeGrid& grid, int64_t from, int64_t to, int64_t i) {
    const float at = grid.Source(i, grid.Scale(from, to));
    upper = std::clamp<int64_t>(static_cast<int64_t>(std::ceil(at)), 0, from - 1);
    lower = std::clamp<int64_t>(static_cast<int64_t>(std::floor(at)), 0, upper);
    share = at - std::floor(at);
  }

  int64_t lower;
  int64_t upper;
  float share;  // Of the upper one.
};

// Levels are blended in fixed point. The corners come as floats, as TensorFlow casts them.
template <class T>
T Blend(float top_left, float top_right, float bottom_left, float bottom_right, float across, float down) {
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  constexpr Wide kOne = std::is_integral_v<T> ? 1 << (sizeof(T) == 1 ? 7 : 30) : 1;
  const auto x = static_cast<Wide>(across * kOne), y = static_cast<Wide>(down * kOne);
  const auto between = [x](float left, float right) {
    return static_cast<Wide>(left) * kOne + (static_cast<Wide>(right) - static_cast<Wide>(left)) * x;
  };
  const Wide top = between(top_left, top_right), blend = top + (between(bottom_left, bottom_right) - top) / kOne * y;
  return static_cast<T>(std::is_integral_v<T> ? (blend + kOne / 2) / kOne : blend);
}

Kernel PrepareResize(const Attrs& attrs) {
  const DType dtype = TypeAmong(attrs, "T", {kQUInt8, kQInt32, kFloat32});
  return ForTypes<Types<uint8_t, int32_t, float>>(
      StorageOf(dtype), [dtype, grid = ResizeGrid(attrs)]<class T>(KernelContext& c) {
        LevelRange::Read(c, dtype, 2).Write(c);
        const Shape from = c.Input(0, "images", 4).shape(), size = c.ShapeInput(1, "size");
        if (size.rank() != 2 || size.size() == 0 || from.Product(1, 4) == 0)
          throw InvalidArgument("cannot resize images of shape {} to the size {}", from, size);
        const int64_t depth = from[3];
        const T* images = LevelsOf<T>(c.Input(0)).data();
        const std::span<T> out = MutableLevelsOf<T>(c.Output(0, dtype, {from[0], size[0], size[1], depth}));
        if (from.Slice(1, 3) == size) {
          PacedCopyN(images, from.size(), out.data());
          return;
        }
        c.run().ParallelFor(std::ssize(out) / depth, 16 * depth + 64, [&](int64_t begin, int64_t end) {
          for (int64_t pixel = begin; pixel < end; ++pixel) {
            const Neighbours y(grid, from[1], size[0], pixel / size[1] % size[0]),
                x(grid, from[2], size[1], pixel % size[1]);
            const T* image = images + pixel / size.size() * from[1] * from[2] * depth;
            const T *top = image + y.lower * from[2] * depth, *bottom = image + y.upper * from[2] * depth;
            for (int64_t i = 0, left = x.lower * depth, right = x.upper * depth; i < depth; ++i)
              out[pixel * depth + i] =
                  Blend<T>(top[left + i], top[right + i], bottom[left + i], bottom[right + i], x.share, y.share);
          }
        });
      });
}

// Brings each channel of one image to a mean of 0 and a variance of 1. `step` is the worth of one level.
void Normalize(const uint8_t* levels, int64_t pixels, float step, float epsilon, std::span<float> means,
               std::span<float> factors, float* out) {
  const auto for_each = [&, depth = std::ssize(means)](const auto& visit) {
    for (const int64_t pixel : Paced(pixels)) {
      for (const int64_t channel : Paced(depth)) visit(pixel * depth + channel, channel);
    }
  };
  PacedFill(means, 0.0F);
  PacedFill(factors, 0.0F);
  for_each([&](int64_t i, int64_t channel) { means[channel] += static_cast<float>(levels[i]); });
  for (float& mean : Paced(means)) mean /= static_cast<float>(pixels);
  for_each([&](int64_t i, int64_t channel) {
    out[i] = step * (static_cast<float>(levels[i]) - means[channel]);
    factors[channel] += out[i] * out[i];
  });
  for (float& factor : Paced(factors)) factor = 1 / std::sqrt(factor / static_cast<float>(pixels) + epsilon);
  for_each([&](int64_t i, int64_t channel) { out[i] *= factors[channel]; });
}

Kernel PrepareInstanceNorm(const Attrs& attrs) {
  TypeAmong(attrs, "T", {kQUInt8});
  std::optional<LevelRange> given;
  if (attrs.Bool("output_range_given"))
    given = LevelRange{kQUInt8, attrs.Float("given_y_min"), attrs.Float("given_y_max")}.RequireWidth();
  return [given, epsilon = attrs.Float("variance_epsilon"), least = attrs.Float("min_separation")](KernelContext& c) {
    const Tensor& x = c.Input(0, "x", 4);
    const LevelRange from = LevelRange::Read(c, kQUInt8, 1).RequireWidth();
    if (x.size() == 0) throw InvalidArgument("x: expected some elements, got shape {}", x.shape());
    const std::span<float> normal = c.Scratch<float>(x.size()), means = c.Scratch<float>(x.dim(3)),
                           factors = c.Scratch<float>(x.dim(3));
    for (int64_t first = 0; first < x.size(); first += x.size() / x.dim(0)) {
      Normalize(&LevelsOf<uint8_t>(x)[first], x.dim(1) * x.dim(2), (from.max - from.min) / 255, epsilon, means, factors,
                &normal[first]);
    }
    LevelRange range{kQUInt8, INFINITY, -INFINITY};
    for (const float value : Paced(normal)) range = {kQUInt8, std::min(range.min, value), std::max(range.max, value)};
    range = given.value_or(range);
    if (range.max - range.min < least) range.max = range.min + least;
    const FloatLevels to(range);
    PacedTransform(normal, MutableLevelsOf<uint8_t>(c.Output(0, kQUInt8, x.shape())).data(),
                   [&](float value) { return static_cast<uint8_t>(to.Level(value)); });
    range.Write(c);
  };
}

void PoolShape(ShapeContext& c) {
  c.Set(AfterSliding(c.attrs(), c.DimsOf(0, 4), c.attrs().Ints("ksize"), c.attrs().Ints("strides")));
}

constexpr std::string_view kPoolSignature =
    "input: T, min_input: float32, max_input: float32 -> output: T, min_output: float32, max_output: float32; ksize, "
    "strides, padding";

constexpr OpDef kOps[] = {
    {"QuantizedAvgPool", kPoolSignature, PreparePool<true>, kPure, WithRange<PoolShape>},
    {"QuantizedMaxPool", kPoolSignature, PreparePool<false>, kPure, WithRange<PoolShape>},
    {"QuantizedResizeBilinear",
     "images: T, size: int32, min: float32, max: float32 -> resized_images: T, out_min: float32, out_max: float32; "
     "align_corners = false, half_pixel_centers = false",
     PrepareResize, kPure, WithRange<shapes::Resized>},
    {"QuantizedInstanceNorm",
     "x: T, x_min: float32, x_max: float32 -> y: T, y_min: float32, y_max: float32; output_range_given = false, "
     "given_y_min = 0.0, given_y_max = 0.0, variance_epsilon = 1e-05, min_separation = 0.001",
     PrepareInstanceNorm, kPure, WithRange<shapes::Like<0>>},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
