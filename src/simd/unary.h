// Functions of one float, over arrays.
//
// Like everything in this folder, these pick the best instructions that the CPU has, take unaligned pointers, touch
// nothing past the end of an array, and allocate nothing.
#pragma once

#include <cstdint>

namespace plateau::core::simd {

enum class Unary : uint8_t {
  kIdentity,
  kAbs,
  kNegate,
  kSign,
  kSquare,
  kCube,
  kSqrt,
  kRsqrt,
  kReciprocal,
  kFloor,
  kCeil,
  kRound,  // Ties to even.
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kErf,
  kErfc,
  kTanh,
  kSigmoid,
  kRelu,
  kRelu6,
  kLeakyRelu,
  kElu,
  kSelu,
  kSoftplus,
  kSoftsign,
  kSwish,
  kGelu,
  kRoundToFloat16,  // These two give the nearest value of that type.
  kRoundToBFloat16,
  kFloat16Sigmoid,  // These two round after each step, as TensorFlow does for that type.
  kBFloat16Sigmoid,
};
inline constexpr int kUnaryCount = static_cast<int>(Unary::kBFloat16Sigmoid) + 1;

inline constexpr double kSeluScale = 1.0507009873554804934;
inline constexpr double kSeluAlpha = 1.6732632423543772848;

// `y` may be `x`. `alpha` is the slope of kLeakyRelu.
void Map(Unary function, const float* x, float* y, int64_t count, float alpha = 0);

}  // namespace plateau::core::simd
