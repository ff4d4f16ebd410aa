// Products with rows that are mostly zeros, such as word counts or what a ReLU leaves.
#pragma once

#include "simd/gemm.h"

namespace plateau::core::simd {

// Does what Multiply does but for the epilogue's second pass, and skips the weights that meet a zero. Stops at the
// first row for which that would gain nothing, and returns its index.
int64_t MultiplySparseRows(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step,
                           const Epilogue& epilogue);

}  // namespace plateau::core::simd
