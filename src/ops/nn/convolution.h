// Convolutions as matrix products.
//
// A *patch* is the window of one output pixel laid out as a row. Patches are gathered a band at a time, so they stay
// in cache and take little memory however large the images are.
#pragma once

#include "ops/math/matrix_product.h"
#include "ops/nn/window.h"

namespace plateau::core {

// The first layer of a network has stretches so short that a call to memcpy would cost more than the copy.
template <class T>
void CopyStretch(const T* from, T* to, int64_t count) {
  constexpr int64_t kPiece = 4;
  if (count > 8 * kPiece) {
    std::memcpy(to, from, count * sizeof(T));
  } else if (count >= kPiece) {
    for (int64_t end = count; end > kPiece; end -= kPiece)
      std::memcpy(to + end - kPiece, from + end - kPiece, kPiece * sizeof(T));
    std::memcpy(to, from, kPiece * sizeof(T));
  } else {
    for (const int64_t i : {int64_t{0}, count / 2, count - 1}) to[i] = from[i];
  }
}

// The windows of a filter of shape [window..., channels of a group, output channels].
struct Convolution : Windows {
  Convolution(const WindowOptions& options, const Shape& input, const Shape& filter);

  // A depthwise filter of shape [height, width, channels, multiplier] as one that has a group for each channel.
  static Shape GroupedFilter(const WindowOptions& options, const Shape& input, const Shape& depthwise_filter);

  int64_t patch_size() const { return window_size() * group_channels; }
  int64_t group_outputs() const { return output_channels / groups; }
  Shape output_shape() const { return OutputShape(output_channels); }
  int64_t flops() const { return 2 * output_shape().size() * patch_size(); }
  // The most patches to hold at once.
  int64_t BandRows() const;

  template <class T>
  Matrix<T> GroupWeights(const T* filter, int64_t group) const {
    return {filter + group * group_outputs(), patch_size(), group_outputs(), output_channels, 1};
  }

  // Calls `visit(offset in the patches, offset in the images, count)` for each stretch of the patches of `pixels`
  // output pixels. The second offset is negative for padding.
  template <class Visit>
  void ForEachStretch(int64_t group, int64_t first_pixel, int64_t pixels, const Visit& visit) const;

  template <class T>
  void GatherPatches(const T* images, int64_t group, int64_t first_pixel, int64_t pixels, T* patches) const {
    ForEachStretch(group, first_pixel, pixels, [=](int64_t at, int64_t source, int64_t size) {
      if (source < 0) {
        std::fill_n(patches + at, size, T{0});
      } else {
        CopyStretch(images + source, patches + at, size);
      }
    });
  }

  int64_t group_channels;
  int64_t output_channels;
  int64_t groups;
};

// Calls `multiply(patches, first_pixel, may_share)` on bands that cover the output. It runs on a worker unless
// `may_share`, in which case it can use the pool itself. T is float, double or int32.
template <class T>
void ForEachBand(KernelContext& c, const Convolution& convolution, const T* images, int64_t group,
                 Callback<void(const Matrix<T>&, int64_t, bool)> multiply);

// Writes the output channels of one group. `out` and `epilogue` are those of all groups.
void ConvolveGroup(KernelContext& c, const Convolution& convolution, const float* images, int64_t group,
                   const simd::Panels& weights, float* out, const simd::Epilogue& epilogue);
// Writes those of all groups.
void ConvolveFloats(KernelContext& c, const Convolution& convolution, const float* images, const float* filter,
                    float* out, const simd::Epilogue& epilogue = {});

template <class Visit>
void Convolution::ForEachStretch(int64_t group, int64_t first_pixel, int64_t pixels, const Visit& visit) const {
  const WindowAxis &depth = axes[0], &height = axes[1], &width = axes[2];
  const int64_t line_size = width.size * group_channels, patch_step = patch_size();
  const bool contiguous = groups == 1 && width.dilation == 1;
  // One line of a window, for the output columns [begin, end).
  const auto visit_lines = [&, axis = width, step = channels](int64_t at, int64_t row, int64_t begin, int64_t end) {
    for (int64_t column = begin; column < end; ++column, at += patch_step) {
      const WindowAxis::Inside x = axis.At(column);
      if (row < 0 || x.begin == x.end) {
        visit(at, -1, line_size);
      } else if (contiguous && x.end - x.begin == axis.size) {
        visit(at, (row * axis.input + x.origin) * step, line_size);
      } else {
        for (int64_t k = 0; k < axis.size; ++k) {
          const bool inside = k >= x.begin && k < x.end;
          visit(at + k * group_channels,
                inside ? (row * axis.input + x.origin + k * axis.dilation) * step + group * group_channels : -1,
                group_channels);
        }
      }
    }
  };
  for (int64_t done = 0, count = 0; done < pixels; done += count) {
    const int64_t line = (first_pixel + done) / width.output, column = (first_pixel + done) % width.output;
    const int64_t plane = line / height.output, image = plane / depth.output;
    const WindowAxis::Inside z = depth.At(plane % depth.output), y = height.At(line % height.output);
    count = std::min(pixels - done, width.output - column);
    for (int64_t i = 0; i < depth.size; ++i) {
      for (int64_t j = 0; j < height.size; ++j) {
        const bool inside = i >= z.begin && i < z.end && j >= y.begin && j < y.end;
        const int64_t row = inside ? (image * depth.input + z.origin + i * depth.dilation) * height.input + y.origin +
                                         j * height.dilation
                                   : -1;
        visit_lines(done * patch_step + (i * height.size + j) * line_size, row, column, column + count);
      }
    }
  }
}

}  // namespace plateau::core
