// Cutting windows out of images.
#include <algorithm>
#include <cmath>
#include <random>

#include "ops/image/image_batch.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Where sample `i` of `count` falls among `size` pixels, for a box whose edges are fractions of the image.
float SamplePosition(float begin, float end, int64_t size, int64_t i, int64_t count) {
  const auto last = static_cast<float>(size - 1);
  if (count == 1) return 0.5f * (begin + end) * last;
  return begin * last + static_cast<float>(i) * ((end - begin) * last / static_cast<float>(count - 1));
}

bool IsInside(float position, int64_t size) { return position >= 0 && position <= static_cast<float>(size - 1); }

struct Cropper {
  template <class T>
  void CropRow(const T* image, const float* box, int64_t row, float* out) const {
    const float y = SamplePosition(box[0], box[2], from.height, row, to.height);
    for (int64_t column = 0; column < to.width; ++column, out += to.channels) {
      const float x = SamplePosition(box[1], box[3], from.width, column, to.width);
      const auto pixel = [&](float py, float px) {
        return image + from.Offset(0, ClampIndex(py, from.height), ClampIndex(px, from.width));
      };
      if (!IsInside(y, from.height) || !IsInside(x, from.width)) {
        std::fill_n(out, to.channels, outside);
      } else if (nearest) {
        std::copy_n(pixel(std::round(y), std::round(x)), to.channels, out);
      } else {
        const float top = std::floor(y), bottom = std::ceil(y), left = std::floor(x), right = std::ceil(x);
        const T* corners[] = {pixel(top, left), pixel(top, right), pixel(bottom, left), pixel(bottom, right)};
        for (int64_t i = 0; i < to.channels; ++i) {
          out[i] = Interpolate(Interpolate(corners[0][i], corners[1][i], x - left),
                               Interpolate(corners[2][i], corners[3][i], x - left), y - top);
        }
      }
    }
  }

  // Adds the gradient of a row of a crop to that of its image.
  void SpreadRow(const float* gradient, const float* box, int64_t row, float* image) const {
    const float y = SamplePosition(box[0], box[2], from.height, row, to.height);
    for (int64_t column = 0; column < to.width; ++column, gradient += to.channels) {
      const float x = SamplePosition(box[1], box[3], from.width, column, to.width);
      if (!IsInside(y, from.height) || !IsInside(x, from.width)) continue;
      const auto add = [&](float py, float px, float weight) {
        float* sums = image + from.Offset(0, ClampIndex(py, from.height), ClampIndex(px, from.width));
        for (int64_t i = 0; i < to.channels; ++i) sums[i] += weight * gradient[i];
      };
      if (nearest) {
        add(std::round(y), std::round(x), 1);
        continue;
      }
      const float down = y - std::floor(y), across = x - std::floor(x);
      add(std::floor(y), std::floor(x), (1 - down) * (1 - across));
      add(std::floor(y), std::ceil(x), (1 - down) * across);
      add(std::ceil(y), std::floor(x), down * (1 - across));
      add(std::ceil(y), std::ceil(x), down * across);
    }
  }

  ImageBatch from;
  ImageBatch to;
  bool nearest;
  float outside;
};

void CheckBoxes(const Tensor& boxes, const Tensor& owners, int64_t image_count) {
  if (boxes.size() == 0 && owners.size() == 0) return;
  if (owners.rank() != 1 || boxes.shape() != Shape{owners.size(), 4}) {
    throw InvalidArgument("boxes and box_ind: expected shapes [n, 4] and [n], got {} and {}", boxes.shape(),
                          owners.shape());
  }
  for (const int32_t owner : owners.Values<int32_t>()) {
    if (owner < 0 || owner >= image_count)
      throw OutOfRange("box_ind: expected values in [0, {}), got {}", image_count, owner);
  }
  for (const float edge : boxes.Values<float>()) {
    if (!std::isfinite(edge)) throw InvalidArgument("boxes: expected finite values, got {}", edge);
  }
}

Kernel PrepareCropAndResize(const Attrs& attrs) {
  const bool nearest = attrs.Choice("method", {"bilinear", "nearest"}) == 1;
  return [nearest, outside = attrs.Float("extrapolation_value")](KernelContext& c) {
    const ImageBatch from = SampledImagesInput(c);
    ImageBatch to = WithSizeInput(c, 3, "crop_size", from);
    CheckBoxes(c.Input(1), c.Input(2), from.count);
    const std::span<const float> boxes = c.Input(1).Values<float>();
    const std::span<const int32_t> owners = c.Input(2).Values<int32_t>();
    to.count = std::ssize(owners);
    const std::span<float> out = c.Output<float>(0, to.shape());
    if (out.empty()) return;

    const Cropper cropper{from, to, nearest, outside};
    VisitPixels(c, [&](const auto* pixels) {
      c.run().ParallelFor(to.count * to.height, 16 * to.row_size(), [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          const int64_t box = row / to.height;
          cropper.CropRow(pixels + from.Offset(owners[box], 0), &boxes[4 * box], row % to.height,
                          &out[row * to.row_size()]);
        }
      });
    });
  };
}

Kernel PrepareCropGradient(const Attrs& attrs) {
  if (attrs.Type("T") != DType::kFloat32) ThrowUnsupportedDType(attrs.Type("T"));
  return [nearest = attrs.Choice("method", {"bilinear", "nearest"}) == 1](KernelContext& c) {
    const ImageBatch to = SampledImagesInput(c);
    const Shape shape = c.ShapeInput(3, "image_size");
    if (shape.rank() != 4 || shape[1] == 0 || shape[2] == 0 || shape[3] != to.channels)
      throw InvalidArgument("image_size: expected images with pixels of {} channels, got {}", to.channels, shape);
    CheckBoxes(c.Input(1), c.Input(2), shape[0]);
    const std::span<const float> gradients = c.Input(0).Values<float>(), boxes = c.Input(1).Values<float>();
    const std::span<const int32_t> owners = c.Input(2).Values<int32_t>();
    if (std::ssize(owners) != to.count) throw InvalidArgument("boxes: expected {}, got {}", to.count, owners.size());
    const std::span<float> sums = c.ZeroOutput(0, DType::kFloat32, shape).MutableValues<float>();
    const Cropper cropper{{shape[0], shape[1], shape[2], shape[3]}, to, nearest, 0};
    for (int64_t row = 0; row < to.count * to.height; ++row) {
      CheckDeadline();
      const int64_t box = row / to.height;
      cropper.SpreadRow(&gradients[row * to.row_size()], &boxes[4 * box], row % to.height,
                        &sums[cropper.from.Offset(owners[box], 0)]);
    }
  };
}

// What a glimpse shows beyond the edge of its image.
enum class Noise { kUniform, kGaussian, kZero };

// Uniform noise spans the image's values. Gaussian noise follows each channel's, and stays within them.
void FillWithNoise(Noise noise, std::span<const float> image, int64_t channels, std::span<float> glimpse) {
  if (noise == Noise::kZero || image.empty()) return std::fill(glimpse.begin(), glimpse.end(), 0.0f);
  std::minstd_rand engine(MonotonicNanos());
  const size_t step = noise == Noise::kGaussian ? channels : 1;
  for (size_t first = 0; first < step; ++first) {
    double lowest = image[first], highest = lowest, mean = 0, mean_square = 0;
    const double share = static_cast<double>(step) / static_cast<double>(image.size());
    for (size_t i = first; i < image.size(); i += step) {
      lowest = std::min<double>(lowest, image[i]);
      highest = std::max<double>(highest, image[i]);
      mean += share * image[i];
      mean_square += share * image[i] * image[i];
    }
    const double deviation = std::sqrt(std::max(mean_square - mean * mean, 0.0));
    std::uniform_real_distribution<double> uniform;
    std::normal_distribution<double> normal;
    for (size_t i = first; i < glimpse.size(); i += step) {
      const double value =
          noise == Noise::kGaussian ? mean + deviation * normal(engine) : lowest + (highest - lowest) * uniform(engine);
      glimpse[i] = static_cast<float>(std::max(lowest, std::min(value, highest)));
    }
  }
}

struct GlimpsePlacement {
  // The first pixel along one axis, which may be outside the image. Version 1 always takes the offset to be the
  // glimpse's centre; version 2 does so only when it is both normalized and centered.
  int64_t Start(float offset, int64_t image_size, int64_t glimpse_size) const {
    const bool from_middle = version == 1 || (normalized && centered);
    if (normalized) offset *= static_cast<float>(image_size);
    if (centered) offset = (from_middle ? offset / 2 : offset) + static_cast<float>(image_size) / 2;
    if (from_middle) offset -= static_cast<float>(glimpse_size) / 2;
    return std::clamp(Truncate<int64_t>(offset), -glimpse_size, image_size);
  }

  int version;
  bool normalized;
  bool centered;
};

// The older attribute, `uniform_noise`, counts only when `noise` is empty.
Noise NoiseAttr(const Attrs& attrs) {
  const int choice = attrs.Choice("noise", {"uniform", "gaussian", "zero", ""});
  const bool uniform = attrs.Bool("uniform_noise");
  if (choice == 3) return uniform ? Noise::kUniform : Noise::kGaussian;
  if (uniform && choice != 0)
    throw InvalidArgument("noise: expected 'uniform' with uniform_noise, got '{}'", attrs.Text("noise"));
  return static_cast<Noise>(choice);
}

template <int kVersion>
Kernel PrepareExtractGlimpse(const Attrs& attrs) {
  const GlimpsePlacement placement{kVersion, attrs.Bool("normalized"), attrs.Bool("centered")};
  return [placement, noise = NoiseAttr(attrs)](KernelContext& c) {
    const ImageBatch from = ImagesInput(c), to = WithSizeInput(c, 1, "size", from, 0);
    if (c.Input(2).shape() != Shape{from.count, 2}) {
      throw InvalidArgument("offsets: expected shape [{}, 2], got {}", from.count, c.Input(2).shape());
    }
    const std::span<const float> pixels = c.Input(0).Values<float>(), offsets = c.Input(2).Values<float>();
    const std::span<float> out = c.Output<float>(0, to.shape());
    if (out.empty()) return;

    for (int64_t i = 0; i < from.count; ++i) {
      CheckDeadline();
      const int64_t top = placement.Start(offsets[2 * i], from.height, to.height);
      const int64_t left = placement.Start(offsets[2 * i + 1], from.width, to.width);
      const int64_t y0 = std::max<int64_t>(top, 0), height = std::min(top + to.height, from.height) - y0;
      const int64_t x0 = std::max<int64_t>(left, 0), width = std::min(left + to.width, from.width) - x0;
      if (height < to.height || width < to.width) {
        FillWithNoise(noise, pixels.subspan(from.Offset(i, 0), from.image_size()), from.channels,
                      out.subspan(to.Offset(i, 0), to.image_size()));
      }
      for (int64_t y = y0; y < y0 + height && width > 0; ++y) {
        std::copy_n(&pixels[from.Offset(i, y, x0)], width * from.channels, &out[to.Offset(i, y - top, x0 - left)]);
      }
    }
  };
}

void CropShape(ShapeContext& c) {
  const Dims size = c.Input(3).lengths.value_or(Dims(2, kUnknown));
  c.Set({c.DimsOf(1, 2)[0], size.at(0), size.at(1), c.DimsOf(0, 4)[3]});
}

constexpr OpDef kOps[] = {
    {"CropAndResize",
     "image: T, boxes: float32, box_ind: int32, crop_size: int32 -> crops: float32; method = 'bilinear', "
     "extrapolation_value = 0.0",
     PrepareCropAndResize, kPure, CropShape},
    {"ExtractGlimpse",
     "input: float32, size: int32, offsets: float32 -> glimpse: float32; centered = true, normalized = true, "
     "uniform_noise = true, noise = 'uniform'",
     PrepareExtractGlimpse<1>, kStateful, shapes::Resized},
    {"ExtractGlimpseV2",
     "input: float32, size: int32, offsets: float32 -> glimpse: float32; centered = true, normalized = true, "
     "uniform_noise = true, noise = 'uniform'",
     PrepareExtractGlimpse<2>, kStateful, shapes::Resized},
    {"CropAndResizeGradImage",
     "grads: float32, boxes: float32, box_ind: int32, image_size: int32 -> output: T; method = 'bilinear'",
     PrepareCropGradient, kWidensHalves, shapes::ListedBy<3>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
