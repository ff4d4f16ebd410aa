// The end of a transposed convolution: adding up overlapping patches, and finishing the sums.
#pragma once

#include <cstdint>
#include <span>

#include "simd/epilogue.h"

namespace plateau::core::simd {

struct Scattered {
  int64_t from;
  int64_t to;
  int64_t count;
};

void AddScattered(std::span<const Scattered> stretches, const float* values, float* sums);

// Applies the whole of an epilogue to dense rows. `out` may be `sums`.
void ApplyEpilogue(const Epilogue& epilogue, const float* sums, float* out, int64_t rows, int64_t columns);

}  // namespace plateau::core::simd
