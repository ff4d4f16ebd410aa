// Convolutions with a group for each channel, whose patches would be too short to multiply.
#pragma once

#include "ops/nn/convolution.h"
#include "ops/nn/image_lines.h"

namespace plateau::core {

void ConvolveDepthwise(KernelContext& c, const Convolution& convolution, const float* images, const float* filter,
                       float* out, const simd::Epilogue& epilogue);

// Whether the function below can compute these windows.
bool SuitsDepthwiseLines(const Windows& windows);

// Writes one line of an image's output. `out` and `epilogue` are those of that line.
void ConvolveDepthwiseLine(const Windows& windows, const ImageLines<const float>& image, int64_t line,
                           const float* filter, float* out, const simd::Epilogue& epilogue);

}  // namespace plateau::core
