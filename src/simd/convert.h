// The casts to and from float32 that half-precision and quantised models make on every call.
#pragma once

#include <cstdint>

#include "base/half.h"

namespace plateau::core::simd {

// These give the same bits as the constructors and operators of the two types, but for the payload of a NaN.
void Convert(const float* from, Float16* to, int64_t count);
void Convert(const float* from, BFloat16* to, int64_t count);
void Convert(const Float16* from, float* to, int64_t count);
void Convert(const BFloat16* from, float* to, int64_t count);

// The low byte of each value as an int32, which is 0 for one out of that range.
void Convert(const float* from, int8_t* to, int64_t count);

}  // namespace plateau::core::simd
