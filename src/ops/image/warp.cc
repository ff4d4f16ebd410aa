// Projective transforms, which rotate, shear, zoom and shift images.
#include <algorithm>
#include <cmath>

#include "ops/image/image_batch.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

constexpr int64_t kTransformSize = 8;

enum class FillMode { kConstant, kNearest, kReflect, kWrap };

// Brings a position that is outside the image into it, unless the mode is to fill with a constant.
float FoldPosition(FillMode mode, float position, int64_t size) {
  const auto length = static_cast<float>(size), last = length - 1;
  if (mode == FillMode::kConstant || (position >= 0 && position <= last)) return position;
  if (size <= 1) return 0;
  if (mode == FillMode::kReflect) {
    position -= 2 * length * std::trunc(position / (2 * length));
    if (position < 0) {
      position = position < -length ? position + 2 * length : -position - 1;
    } else if (position >= length) {
      position = 2 * length - position - 1;
    }
  } else if (mode == FillMode::kWrap) {
    // TensorFlow counts the turns in lengths of `last`, and then steps by whole lengths.
    position -= length * (std::trunc(position / last) - static_cast<float>(position < 0));
  }
  return std::clamp(position, 0.0f, last);
}

template <class T>
T FromFloat(float value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(Truncate<int64_t>(value));
  } else {
    return value;
  }
}

template <class T>
struct Warper {
  // The pixel at whole coordinates, or null outside the image.
  const T* Pixel(const T* image, float y, float x) const {
    const int64_t row = Truncate<int64_t>(y), column = Truncate<int64_t>(x);
    if (row < 0 || row >= from.height || column < 0 || column >= from.width) return nullptr;
    return image + from.Offset(0, row, column);
  }

  void SampleBilinear(const T* image, float y, float x, T* out) const {
    const float top = std::floor(y), bottom = top + 1, left = std::floor(x), right = left + 1;
    const T* corners[] = {Pixel(image, top, left), Pixel(image, top, right), Pixel(image, bottom, left),
                          Pixel(image, bottom, right)};
    for (int64_t i = 0; i < from.channels; ++i) {
      const auto at = [&](int corner) {
        return static_cast<float>(corners[corner] != nullptr ? corners[corner][i] : fill);
      };
      const float upper = (right - x) * at(0) + (x - left) * at(1), lower = (right - x) * at(2) + (x - left) * at(3);
      out[i] = FromFloat<T>((bottom - y) * upper + (y - top) * lower);
    }
  }

  // `matrix` maps a pixel of the result to its source. It is 3 by 3, without its last element, which is 1.
  void WarpRow(const T* image, const float* matrix, float row, int64_t width, T* out) const {
    for (int64_t i = 0; i < width; ++i, out += from.channels) {
      const auto column = static_cast<float>(i);
      const float depth = matrix[6] * column + matrix[7] * row + 1;
      const float x = FoldPosition(mode, (matrix[0] * column + matrix[1] * row + matrix[2]) / depth, from.width);
      const float y = FoldPosition(mode, (matrix[3] * column + matrix[4] * row + matrix[5]) / depth, from.height);
      if (depth != 0 && bilinear) {
        SampleBilinear(image, y, x, out);
      } else if (const T* pixel = Pixel(image, std::round(y), std::round(x)); depth != 0 && pixel != nullptr) {
        std::copy_n(pixel, from.channels, out);
      } else {
        std::fill_n(out, from.channels, fill);
      }
    }
  }

  ImageBatch from;
  FillMode mode;
  bool bilinear;
  T fill;
};

Kernel PrepareProjectiveTransform(const Attrs& attrs) {
  const bool bilinear = attrs.Choice("interpolation", {"NEAREST", "BILINEAR"}) == 1;
  const auto mode = static_cast<FillMode>(attrs.Choice("fill_mode", {"CONSTANT", "NEAREST", "REFLECT", "WRAP"}));
  return ForTypes<Join<SignedTypes, Types<uint8_t>>>(attrs.Type("dtype"), [=]<class T>(KernelContext& c) {
    const ImageBatch from = ImagesInput(c), to = WithSizeInput(c, 2, "output_shape", from);
    const Tensor& transforms = c.Input(1, "transforms", 2);
    if ((transforms.dim(0) != 1 && transforms.dim(0) != from.count) || transforms.dim(1) != kTransformSize) {
      throw InvalidArgument("transforms: expected shape [1 or {}, 8], got {}", from.count, transforms.shape());
    }
    const Warper<T> warper{from, mode, bilinear,
                           FromFloat<T>(c.input_count() > 3 ? c.Scalar<float>(3, "fill_value") : 0)};
    const std::span<T> out = c.Output<T>(0, to.shape());
    if (out.empty()) return;

    const T* pixels = c.Input(0).Values<T>().data();
    const float* matrices = transforms.Values<float>().data();
    c.run().ParallelFor(to.count * to.height, 32 * to.row_size(), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t image = row / to.height;
        warper.WarpRow(pixels + from.Offset(image, 0), matrices + image % transforms.dim(0) * kTransformSize,
                       static_cast<float>(row % to.height), to.width, &out[row * to.row_size()]);
      }
    });
  });
}

constexpr OpDef kOps[] = {
    {"ImageProjectiveTransformV2",
     "images: dtype, transforms: float32, output_shape: int32 -> transformed_images: dtype; interpolation, fill_mode = "
     "'CONSTANT'",
     PrepareProjectiveTransform, kWidensHalves, shapes::OfRanks<4>},
    {"ImageProjectiveTransformV3",
     "images: dtype, transforms: float32, output_shape: int32, fill_value: float32 -> transformed_images: dtype; "
     "interpolation, fill_mode = 'CONSTANT'",
     PrepareProjectiveTransform, kWidensHalves, shapes::OfRanks<4>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
