#pragma once

#include "ops/kernel_context.h"

namespace plateau::core {

// The shape that Reshape makes of `from`, with the sizes that this input lists.
Shape Reshaped(KernelContext& c, const Shape& from, int sizes_input);

}  // namespace plateau::core
