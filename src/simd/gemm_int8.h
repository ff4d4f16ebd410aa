// Products of int8 matrices, with exact sums in int32.
#pragma once

#include <cstdint>

#include "simd/gemm.h"

namespace plateau::core::simd {

// out = a * b, where the rows of both operands are contiguous and neither is empty. Sums wrap around.
void Multiply(const Matrix<int8_t>& a, const Matrix<int8_t>& b, int32_t* out, int64_t out_step);

}  // namespace plateau::core::simd
