// Resizing with a filter. Each method only chooses weights along one axis; applying them is common to all.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "ops/image/image_batch.h"
#include "ops/image/resize_grid.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// The consecutive source pixels that make one pixel of the result, along one axis. They are the ones that TensorFlow
// reads, each with its own weight even if that is zero, because NaN and infinities spread through all of them.
struct Taps {
  int64_t first = 0;
  std::span<float> weights;

  // A pixel beyond either end stands for the one at that end.
  int64_t Pixel(int64_t tap, int64_t size) const { return std::clamp<int64_t>(first + tap, 0, size - 1); }

  void Normalize() const {
    const float sum = std::accumulate(weights.begin(), weights.end(), 0.0f);
    const float factor = std::abs(sum) >= 1000 * std::numeric_limits<float>::min() ? 1 / sum : 0;
    for (float& weight : weights) weight *= factor;
  }
};

// The first source pixel, and how many there are.
using Extent = std::pair<int64_t, int64_t>;

// Taps of zero weight for each of `to` pixels, which `weigh` then fills.
std::span<const Taps> MakeTaps(KernelContext& c, int64_t to, Callback<Extent(int64_t)> extent,
                               Callback<void(int64_t, const Taps&)> weigh) {
  const std::span<Taps> all = c.Scratch<Taps>(to);
  int64_t total = 0;
  for (int64_t i = 0; i < to; ++i) total += extent(i).second;
  std::span<float> unused = c.Scratch<float>(total);
  std::ranges::fill(unused, 0.0f);
  for (int64_t i = 0; i < to; ++i) {
    const auto [first, count] = extent(i);
    all[i] = {first, unused.first(count)};
    unused = unused.subspan(count);
    if (count > 0) weigh(i, all[i]);
  }
  return all;
}

template <class T>
void AddScaled(const T* __restrict values, float weight, int64_t count, float* __restrict sums) {
  constexpr int kBlock = 16;  // A constant count is what lets the compiler use vectors.
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    for (int k = 0; k < kBlock; ++k) sums[i + k] += weight * values[i + k];
  }
  for (; i < count; ++i) sums[i] += weight * values[i];
}

void FilterRow(const float* row, std::span<const Taps> columns, int64_t width, int64_t channels, float* out) {
  for (const Taps& x : columns) {
    if (x.first < 0 || x.first + std::ssize(x.weights) > width) {
      std::fill_n(out, channels, 0.0f);
      for (int64_t i = 0; i < std::ssize(x.weights); ++i) {
        AddScaled(row + x.Pixel(i, width) * channels, x.weights[i], channels, out);
      }
      out += channels;
      continue;
    }
    for (int64_t channel = 0; channel < channels; ++channel) {
      const float* samples = row + x.first * channels + channel;
      float sum = 0;
      for (int64_t i = 0; i < std::ssize(x.weights); ++i) sum += x.weights[i] * samples[i * channels];
      *out++ = sum;
    }
  }
}

// Is given an axis, 0 or 1, and its old and new lengths.
using TapMaker = Callback<std::span<const Taps>(int axis, int64_t from, int64_t to)>;

void FilterImages(KernelContext& c, const ImageBatch& from, const ImageBatch& to, TapMaker make_taps) {
  const std::span<float> out = c.Output<float>(0, to.shape());
  if (out.empty()) return;
  const std::span<const Taps> rows = make_taps(0, from.height, to.height), columns = make_taps(1, from.width, to.width);
  const int64_t row_size = from.row_size();
  const int64_t cost = (row_size + to.row_size()) * (1 + std::ssize(rows[to.height / 2].weights));
  float* buffers = c.Scratch<float>(row_size * c.run().threads).data();

  VisitPixels(c, [&](const auto* pixels) {
    c.run().ParallelForWorkers(to.count * to.height, cost, [&](int worker, int64_t begin, int64_t end) {
      float* blended = buffers + worker * row_size;
      for (int64_t row = begin; row < end; ++row) {
        const Taps& y = rows[row % to.height];
        std::fill_n(blended, row_size, 0.0f);
        for (int64_t i = 0; i < std::ssize(y.weights); ++i) {
          AddScaled(pixels + from.Offset(row / to.height, y.Pixel(i, from.height)), y.weights[i], row_size, blended);
        }
        FilterRow(blended, columns, from.width, to.channels, &out[row * to.row_size()]);
      }
    });
  });
}

// Resizes input 0 to the size in input 1.
void Resample(KernelContext& c, TapMaker make_taps) {
  const ImageBatch from = SampledImagesInput(c);
  FilterImages(c, from, WithSizeInput(c, 1, "size", from), make_taps);
}

// The reverse, from the gradient in input 0 to that of images like those in input 1.
void SpreadGradient(KernelContext& c, TapMaker make_taps) {
  const Tensor& original = c.Input(1, "original_image", 4);
  const ImageBatch to = SampledImagesInput(c), from{to.count, original.dim(1), original.dim(2), to.channels};
  const std::span<float> sums = c.ZeroOutput(0, DType::kFloat32, from.shape()).MutableValues<float>();
  if (sums.empty()) return;
  const std::span<const Taps> rows = make_taps(0, from.height, to.height), columns = make_taps(1, from.width, to.width);
  const std::span<const float> gradients = c.Input(0).Values<float>();
  const std::span<float> spread = c.Scratch<float>(from.row_size());
  for (int64_t row = 0; row < to.count * to.height; ++row) {
    CheckDeadline();
    std::ranges::fill(spread, 0.0f);
    for (int64_t column = 0; column < to.width; ++column) {
      const Taps& x = columns[column];
      for (int64_t i = 0; i < std::ssize(x.weights); ++i)
        AddScaled(&gradients[to.Offset(0, row, column)], x.weights[i], to.channels,
                  &spread[from.Offset(0, 0, x.Pixel(i, from.width))]);
    }
    const Taps& y = rows[row % to.height];
    for (int64_t i = 0; i < std::ssize(y.weights); ++i)
      AddScaled(spread.data(), y.weights[i], from.row_size(),
                &sums[from.Offset(row / to.height, y.Pixel(i, from.height))]);
  }
}

// For each of `size` source pixels, the pixels of the result in which it has a weight. All get as many taps as the one
// that has most.
std::span<const Taps> Transpose(KernelContext& c, std::span<const Taps> forward, int64_t size) {
  const std::span<int64_t> firsts = c.Scratch<int64_t>(size);
  std::ranges::fill(firsts, -1);
  int64_t most = 0;
  for (int64_t i = 0; i < std::ssize(forward); ++i) {
    for (int64_t k = 0; k < std::ssize(forward[i].weights); ++k) {
      if (forward[i].weights[k] == 0) continue;
      int64_t& first = firsts[forward[i].first + k];
      if (first < 0) first = i;
      most = std::max(most, i - first + 1);
    }
  }
  const auto extent = [&](int64_t pixel) {
    const int64_t first = std::max<int64_t>(firsts[pixel], 0);
    return Extent{first, std::min(most, std::ssize(forward) - first)};
  };
  return MakeTaps(c, size, extent, [&](int64_t pixel, const Taps& taps) {
    for (int64_t k = 0; k < std::ssize(taps.weights); ++k) {
      const Taps& user = forward[taps.first + k];
      const int64_t tap = pixel - user.first;
      if (tap >= 0 && tap < std::ssize(user.weights)) taps.weights[k] = user.weights[tap];
    }
  });
}

// Gives what SpreadGradient does, for taps within the image, but by filtering the gradient.
void FilterGradient(KernelContext& c, TapMaker make_taps) {
  const Tensor& original = c.Input(1, "original_image", 4);
  const ImageBatch resized = SampledImagesInput(c);
  FilterImages(c, resized, {resized.count, original.dim(1), original.dim(2), resized.channels},
               [&](int axis, int64_t from, int64_t to) { return Transpose(c, make_taps(axis, to, from), to); });
}

// Keys's cubic, whose slope at a distance of 1 is `a`. Like every filter here it takes a distance of 0 or more.
float Cubic(double a, double x) {
  if (x >= 2) return 0;
  return static_cast<float>(x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a);
}

// TensorFlow reads these weights from a table, so the position is rounded to its steps. With half-pixel centres it
// uses a gentler cubic, and drops the pixels beyond the edge instead of repeating the last one.
std::span<const Taps> BicubicTaps(KernelContext& c, const ResizeGrid& grid, int64_t from, int64_t to) {
  constexpr float kTableSteps = 1024;
  const float scale = grid.Scale(from, to);
  const auto extent = [&](int64_t i) { return Extent{static_cast<int64_t>(std::floor(grid.Source(i, scale))) - 1, 4}; };
  return MakeTaps(c, to, extent, [&](int64_t i, const Taps& taps) {
    const float source = grid.Source(i, scale);
    const float fraction = std::nearbyint((source - std::floor(source)) * kTableSteps) / kTableSteps;
    for (int k = 0; k < 4; ++k) {
      if (grid.half_pixel_centers && taps.Pixel(k, from) != taps.first + k) continue;
      taps.weights[k] = Cubic(grid.half_pixel_centers ? -0.5 : -0.75, std::abs(static_cast<float>(k - 1) - fraction));
    }
    if (grid.half_pixel_centers) taps.Normalize();
  });
}

// Each source pixel counts by how much of it the new pixel covers.
std::span<const Taps> AreaTaps(KernelContext& c, const ResizeGrid& grid, int64_t from, int64_t to) {
  const float scale = grid.Scale(from, to);
  const auto extent = [&](int64_t i) {
    const auto first = static_cast<int64_t>(grid.Source(i, scale));
    return Extent{first, static_cast<int64_t>(std::ceil(grid.Source(i + 1, scale))) - first};
  };
  return MakeTaps(c, to, extent, [&](int64_t i, const Taps& taps) {
    const double begin = grid.Source(i, scale), end = grid.Source(i + 1, scale);
    for (int64_t k = 0; k < std::ssize(taps.weights); ++k) {
      const auto pixel = static_cast<double>(taps.first + k);
      const double covered =
          pixel < begin && pixel + 1 > end ? scale : std::min(pixel + 1, end) - std::max(pixel, begin);
      taps.weights[k] = static_cast<float>(covered / scale);
    }
  });
}

template <auto kMakeTaps, auto kApply = Resample>
Kernel PrepareResize(const Attrs& attrs) {
  return [grid = ResizeGrid(attrs)](KernelContext& c) {
    kApply(c, [&](int, int64_t from, int64_t to) { return kMakeTaps(c, grid, from, to); });
  };
}

struct Filter {
  float radius;
  float (*weight)(float distance);
};

template <int kRadius>
float Lanczos(float x) {
  if (x > kRadius) return 0;
  if (x <= 1e-3f) return 1;
  const float angle = std::numbers::pi_v<float> * x;
  return kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

// Mitchell and Netravali's cubic, with B = C = 1/3.
float Mitchell(float x) {
  if (x >= 2) return 0;
  return (x < 1 ? (21 * x - 36) * x * x + 16 : ((36 - 7 * x) * x - 60) * x + 32) / 18;
}

Filter FilterAttr(const Attrs& attrs) {
  static constexpr Filter kFilters[] = {
      {1, Lanczos<1>},
      {3, Lanczos<3>},
      {5, Lanczos<5>},
      {1.5f, [](float x) { return x < 1.5f ? std::exp(-2 * x * x) : 0; }},
      {1, [](float x) { return x == 0.5f ? 0.5f : static_cast<float>(x < 0.5f); }},
      {1, [](float x) { return std::max(1 - x, 0.0f); }},
      {2, [](float x) { return Cubic(-0.5, x); }},
      {2, Mitchell},
  };
  return kFilters[attrs.Choice("kernel_type", {"lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle",
                                               "keyscubic", "mitchellcubic"})];
}

// A pixel whose centre falls outside the source is zero. Antialiasing widens the filter when the image shrinks.
std::span<const Taps> FilterTaps(KernelContext& c, const Filter& filter, bool antialias, float scale, float translation,
                                 int64_t from, int64_t to) {
  const float step = 1 / scale, origin = -step * translation, stretch = antialias ? std::max(step, 1.0f) : 1;
  const auto centre = [&](int64_t i) { return (static_cast<float>(i) + 0.5f) * step + origin; };
  const float radius = filter.radius * stretch;
  const int64_t most = 2 * ClampIndex(std::ceil(radius), from) + 1;
  const auto is_inside = [&](int64_t i) { return centre(i) >= 0 && centre(i) <= static_cast<float>(from); };
  const auto extent = [&](int64_t i) {
    const int64_t first = is_inside(i) ? ClampIndex(std::ceil(centre(i) - radius - 0.5f), from) : 0;
    return Extent{first, std::min(most, from - first)};
  };
  return MakeTaps(c, to, extent, [&](int64_t i, const Taps& taps) {
    CheckDeadline();
    if (!is_inside(i)) return;
    const int64_t reached = ClampIndex(std::floor(centre(i) + radius - 0.5f), from) - taps.first + 1;
    for (int64_t k = 0; k < std::min(reached, std::ssize(taps.weights)); ++k) {
      taps.weights[k] =
          filter.weight(std::abs((static_cast<float>(taps.first + k) + 0.5f - centre(i)) * (1 / stretch)));
    }
    taps.Normalize();
  });
}

std::span<const float> PairInput(const KernelContext& c, int i, std::string_view name) {
  const std::span<const float> pair = c.Input(i, name, 1).Values<float>();
  if (pair.size() != 2) throw InvalidArgument("{}: expected 2 elements, got {}", name, pair.size());
  return pair;
}

template <auto kApply>
Kernel PrepareScaleAndTranslate(const Attrs& attrs) {
  return [filter = FilterAttr(attrs), antialias = attrs.Bool("antialias")](KernelContext& c) {
    const std::span<const float> scale = PairInput(c, 2, "scale"), translation = PairInput(c, 3, "translation");
    if (!(scale[0] > 0 && scale[1] > 0)) {
      throw InvalidArgument("scale: expected positive values, got [{}, {}]", scale[0], scale[1]);
    }
    kApply(c, [&](int axis, int64_t from, int64_t to) {
      return FilterTaps(c, filter, antialias, scale[axis], translation[axis], from, to);
    });
  };
}

template <auto kPrepare>
Kernel OfFloats(const Attrs& attrs) {
  if (attrs.Type("T") != DType::kFloat32) ThrowUnsupportedDType(attrs.Type("T"));
  return kPrepare(attrs);
}

constexpr OpDef kOps[] = {
    {"ResizeBicubic",
     "images: T, size: int32 -> resized_images: float32; align_corners = false, half_pixel_centers = false",
     PrepareResize<BicubicTaps>, kPure, shapes::Resized},
    {"ResizeArea", "images: T, size: int32 -> resized_images: float32; align_corners = false", PrepareResize<AreaTaps>,
     kPure, shapes::Resized},
    {"ScaleAndTranslate",
     "images: T, size: int32, scale: float32, translation: float32 -> resized_images: float32; kernel_type = "
     "'lanczos3', antialias = true",
     PrepareScaleAndTranslate<Resample>, kPure, shapes::Resized},
    {"ResizeBicubicGrad",
     "grads: float32, original_image: T -> output: T; align_corners = false, half_pixel_centers = false",
     OfFloats<PrepareResize<BicubicTaps, SpreadGradient>>, kPure, shapes::Like<1>},
    {"ScaleAndTranslateGrad",
     "grads: T, original_image: T, scale: float32, translation: float32 -> output: T; kernel_type = 'lanczos3', "
     "antialias = true",
     OfFloats<PrepareScaleAndTranslate<FilterGradient>>, kPure, shapes::Like<1>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
