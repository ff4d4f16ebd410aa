#pragma once

#include "ops/nn/convolution.h"

namespace plateau::core {

// A convolution by Winograd's method. The filter is transformed on each call, so weights are still held once.
// Returns false, having done nothing, unless the method suits the convolution and gains time.
bool TryWinograd(KernelContext& c, const Convolution& convolution, const float* images,
                 const simd::Panels& packed_filter, float* out, const simd::Epilogue& epilogue);

}  // namespace plateau::core
