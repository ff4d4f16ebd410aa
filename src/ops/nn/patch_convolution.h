// A convolution that gathers no patches. Each line of a window is a stretch of the image, which a product can read
// where it lies. Only an image that needs padding is copied, a few lines at a time.
#pragma once

#include "ops/nn/convolution.h"

namespace plateau::core {

// Each part of the work is a band of whole lines of the output, or a piece of one long line.
class PatchConvolution {
 public:
  // Not if the padding would take more room than the patches.
  static bool Suits(const Convolution& convolution);

  explicit PatchConvolution(const Convolution& convolution);

  int64_t most_lines() const { return most_lines_; }
  int64_t pieces() const { return pieces_; }
  int64_t piece_length() const { return piece_length_; }
  int64_t ScratchSize() const;

  // Lines are counted over the whole batch. `out` and `epilogue` start at the first of these.
  void Compute(const float* images, int64_t first_line, int64_t lines, int64_t piece, const simd::Panels& weights,
               float* out, const simd::Epilogue& epilogue, float* scratch) const;

 private:
  double PaddedSize() const;
  void CopyPadded(const float* image, int64_t y, int64_t lines, int64_t x, int64_t span, float* to) const;

  const WindowAxis& height_;
  const WindowAxis& width_;
  const int64_t channels_;
  const int64_t output_channels_;
  const bool is_padded_;
  int64_t pieces_;
  int64_t piece_length_;
  int64_t most_lines_;
};

// Returns false, having done nothing, unless the convolution suits.
bool TryConvolvePatches(KernelContext& c, const Convolution& convolution, const float* images,
                        const simd::Panels& weights, float* out, const simd::Epilogue& epilogue);

}  // namespace plateau::core
