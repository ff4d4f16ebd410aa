// The two 8-bit floats. They only store: Cast makes them, and turns them into wider floats.
#pragma once

#include <cstdint>

#include "base/dtype.h"

namespace plateau::core {

// The upper half of a float16.
struct Float8E5M2 {
  Float8E5M2() = default;
  explicit Float8E5M2(double value);  // Rounds to nearest, ties to even. From 61440 up that is infinity.
  explicit operator float() const;

  uint8_t bits;
};

// It has no infinity, and its largest value is 448.
struct Float8E4M3FN {
  Float8E4M3FN() = default;
  explicit Float8E4M3FN(double value);  // Rounds to nearest, ties to even. Above 464 that is NaN.
  explicit operator float() const;

  uint8_t bits;
};

// clang-format off
template <> struct DTypeOf<Float8E5M2> : DTypeIs<DType::kFloat8E5M2> {};
template <> struct DTypeOf<Float8E4M3FN> : DTypeIs<DType::kFloat8E4M3FN> {};
// clang-format on

// For reading and writing values. IsFloat has only the dtypes that ops compute with.
constexpr bool IsAnyFloat(DType dtype) { return IsFloat(dtype) || IsFloat8(dtype); }

}  // namespace plateau::core
