#pragma once

#include "tensor/tensor.h"

namespace plateau::core {

// A pair of dtypes that Cast does not take is UNIMPLEMENTED.
void RequireCast(DType from, DType to);

// Converts each element of `from` to the dtype of `to`, as TensorFlow's Cast does. Both have the same size.
void ConvertElements(const Tensor& from, Tensor& to);

}  // namespace plateau::core
