// What the fused transposed convolution shares with the gradient that it stands for.
#pragma once

#include "ops/nn/convolution.h"

namespace plateau::core {

// `sizes` may be only the height and the width.
Shape TransposedOutputShape(const Shape& sizes, const Shape& gradient, const Shape& filter, const ImageFormat& format);

void RequireGradientShape(const Tensor& gradient, const Convolution& convolution);

// Writes the gradient of the convolution's input, which has `size` elements. T is float, double or int32.
template <class T>
void ConvolveTransposed(KernelContext& c, const Convolution& convolution, const T* gradient, const T* filter, T* images,
                        int64_t size);

}  // namespace plateau::core
