#pragma once

#include "python/native/bridge.h"
#include "tensor/tensor.h"

namespace plateau::python {

// An array that owns its elements. Strings become `bytes`, and bfloat16, which NumPy lacks, float32.
Ref ToArray(std::string_view key, Tensor tensor);

}  // namespace plateau::python
