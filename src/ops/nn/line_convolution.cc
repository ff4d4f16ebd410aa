#include "ops/nn/line_convolution.h"

#include <cstring>

#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

constexpr int64_t kShortestLine = 12;
constexpr int64_t kLongestPart = 192;
// The weights are read again for each part, so they have to stay in the second-level cache.
constexpr int64_t kMostLineWeights = 64 << 10;

}  // namespace

bool LineConvolution::Suits(const Convolution& convolution) {
  const WindowAxis& width = convolution.axes[2];
  return convolution.format.spatial_rank <= 2 && convolution.groups == 1 && !convolution.IsPointwise() &&
         width.output >= kShortestLine && width.dilation == 1 && width.stride <= 2 * width.size &&
         convolution.patch_size() * convolution.output_channels <= kMostLineWeights;
}

LineConvolution::LineConvolution(const Convolution& convolution)
    : height_(convolution.axes[1]),
      width_(convolution.axes[2]),
      channels_(convolution.channels),
      parts_per_line_(DivideRoundingUp(width_.output, kLongestPart)),
      part_length_(DivideRoundingUp(width_.output, parts_per_line_)) {}

void LineConvolution::Compute(const float* image, int64_t line, int64_t part, const simd::Panels& weights, float* out,
                              const simd::Epilogue& epilogue, float* scratch) const {
  const int64_t first = part * part_length_, pixels = std::min(part_length_, width_.output - first);
  const int64_t x = first * width_.stride - width_.pad, span = InputPixels(pixels);
  const int64_t line_size = width_.input * channels_;
  const WindowAxis::Inside y = height_.At(line);

  Matrix<float> stretch{scratch, pixels, width_.size * channels_, width_.stride * channels_, 1};
  simd::Stretches stretches{height_.size, span * channels_};
  if (y.end - y.begin == height_.size && x >= 0 && x + span <= width_.input) {
    stretch.data = image + y.origin * line_size + x * channels_;
    stretches.step = height_.size == 1 ? 0 : height_.dilation * line_size;
  } else {
    CopyPadded(image, y, x, span, scratch);
  }
  const int64_t offset = first * weights.width;
  simd::Multiply(stretch, stretches, weights, out + offset, weights.width, epilogue.At(offset, 0));
}

void LineConvolution::CopyPadded(const float* image, const WindowAxis::Inside& y, int64_t x, int64_t span,
                                 float* to) const {
  const int64_t begin = std::clamp<int64_t>(-x, 0, span), end = std::clamp(width_.input - x, begin, span);
  for (int64_t i = 0; i < height_.size; ++i, to += span * channels_) {
    const int64_t count = i >= y.begin && i < y.end ? end - begin : 0;
    std::fill_n(to, begin * channels_, 0.0f);
    if (count > 0) {
      const float* from = image + ((y.origin + i * height_.dilation) * width_.input + x + begin) * channels_;
      std::memcpy(to + begin * channels_, from, count * channels_ * sizeof(float));
    }
    std::fill(to + (begin + count) * channels_, to + span * channels_, 0.0f);
  }
}

bool TryConvolveLines(KernelContext& c, const Convolution& convolution, const float* images,
                      const simd::Panels& weights, float* out, const simd::Epilogue& epilogue) {
  if (!LineConvolution::Suits(convolution)) return false;
  const WindowAxis &height = convolution.axes[1], &width = convolution.axes[2];
  const LineConvolution lines(convolution);
  const ScratchScope scope(c.run().workspace);
  float* scratch = c.Scratch<float>(c.run().threads * lines.ScratchSize()).data();
  const int64_t parts = convolution.batch * height.output * lines.parts_per_line();
  const int64_t cost = lines.part_length() * convolution.patch_size() * (weights.width / 8 + 1);
  c.run().ParallelForWorkers(parts, cost, [&](int worker, int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      const int64_t line = part / lines.parts_per_line(), offset = line * width.output * weights.width;
      const float* image = images + line / height.output * height.input * width.input * convolution.channels;
      lines.Compute(image, line % height.output, part % lines.parts_per_line(), weights, out + offset,
                    epilogue.At(offset, 0), scratch + worker * lines.ScratchSize());
    }
  });
  return true;
}

}  // namespace plateau::core
