// Depthwise convolution with the usual windows, which loads each pixel once for all the windows of a line that have it.
#pragma once

#include <cstdint>
#include <span>

#include "simd/epilogue.h"

namespace plateau::core::simd {

// One line of the output. Channels come last.
struct DepthwiseLine {
  static bool Supports(int64_t window_width, int64_t stride) {
    return ((window_width == 3 || window_width == 5) && stride <= 2) || (window_width == 7 && stride == 1);
  }

  std::span<const float* const> inputs;  // The lines under the window that are not padding.
  const float* filter;                   // For those lines: [lines, window_width, channels].
  int64_t window_width;
  int64_t stride;
  int64_t pad;  // Pixels before the first.
  int64_t input_pixels;
  int64_t pixels;
  int64_t channels;
  float* out;
};

void ConvolveDepthwise(const DepthwiseLine& line, const Epilogue& epilogue);

}  // namespace plateau::core::simd
