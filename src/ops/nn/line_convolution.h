// A convolution that gathers no patches. Along a line of the output, each line of the window is a stretch of the input
// that moves on by a fixed step, which a product can read where it lies.
#pragma once

#include "ops/nn/convolution.h"

namespace plateau::core {

// Each part of the work is some consecutive pixels of one line of the output.
class LineConvolution {
 public:
  // Not if the lines are short, or the patches would cost little beside the products.
  static bool Suits(const Convolution& convolution);

  explicit LineConvolution(const Convolution& convolution);

  int64_t parts_per_line() const { return parts_per_line_; }
  int64_t part_length() const { return part_length_; }
  int64_t ScratchSize() const { return height_.size * InputPixels(part_length_) * channels_; }

  // `out` and `epilogue` are those of the whole line.
  void Compute(const float* image, int64_t line, int64_t part, const simd::Panels& weights, float* out,
               const simd::Epilogue& epilogue, float* scratch) const;

 private:
  int64_t InputPixels(int64_t output_pixels) const { return (output_pixels - 1) * width_.stride + width_.size; }
  void CopyPadded(const float* image, const WindowAxis::Inside& y, int64_t x, int64_t span, float* to) const;

  const WindowAxis& height_;
  const WindowAxis& width_;
  const int64_t channels_;
  const int64_t parts_per_line_;
  const int64_t part_length_;
};

// Returns false, having done nothing, unless the convolution suits.
bool TryConvolveLines(KernelContext& c, const Convolution& convolution, const float* images,
                      const simd::Panels& weights, float* out, const simd::Epilogue& epilogue);

}  // namespace plateau::core
