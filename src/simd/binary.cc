#include "simd/binary.h"

#include <array>
#include <utility>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/binary.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

template <Binary kFunction>
HWY_INLINE Vec Apply(Vec a, Vec b) {
  using enum Binary;
  switch (kFunction) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a * b;
    case kDivide:
      return a / b;
    case kMaximum:
      return Maximum(a, b);
    case kMinimum:
      return Minimum(a, b);
    case kSquaredDifference:
      return (a - b) * (a - b);
    case kMultiplyNoNan:
      return hn::IfThenZeroElse(b == Splat(0), a * b);
    case kDivideNoNan:
      return hn::IfThenZeroElse(b == Splat(0), a / b);
  }
}

template <Binary kFunction, bool kRepeatA, bool kRepeatB>
HWY_INLINE void ZipRows(Strided a, Strided b, float* out, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, out += columns) {
    const float* x = a.data + row * a.row_step;
    const float* y = b.data + row * b.row_step;
    const Vec first_x = Splat(*x), first_y = Splat(*y);
    int64_t i = 0;
    for (; i + kLanes <= columns; i += kLanes) {
      Store(Apply<kFunction>(kRepeatA ? first_x : Load(x + i), kRepeatB ? first_y : Load(y + i)), out + i);
    }
    if (const int64_t rest = columns - i; rest > 0) {
      const Vec result =
          Apply<kFunction>(kRepeatA ? first_x : LoadFirst(x + i, rest), kRepeatB ? first_y : LoadFirst(y + i, rest));
      StoreFirst(result, out + i, rest);
    }
  }
}

// Applies one row of kVectors to many, as for the channels of an image, where a loop along each would be too short.
template <Binary kFunction, int kVectors>
HWY_INLINE void ZipWithShortRow(const float* x, int64_t step, const float* row, float* out, int64_t rows) {
  Vec operands[kVectors];
  PLATEAU_UNROLL
  for (int v = 0; v < kVectors; ++v) operands[v] = Load(row + v * kLanes);
  for (; rows > 0; --rows, x += step, out += kVectors * kLanes) {
    PLATEAU_UNROLL
    for (int v = 0; v < kVectors; ++v) Store(Apply<kFunction>(Load(x + v * kLanes), operands[v]), out + v * kLanes);
  }
}

template <Binary kFunction>
void Loop(const Strided& a, const Strided& b, float* out, int64_t rows, int64_t columns) {
  constexpr bool kIsAffine =
      kFunction == Binary::kAdd || kFunction == Binary::kSubtract || kFunction == Binary::kMultiply;
  if (kIsAffine && rows > 1 && b.row_step == 0 && a.column_step != 0 && b.column_step != 0) {
    if (columns == 2 * kLanes) return ZipWithShortRow<kFunction, 2>(a.data, a.row_step, b.data, out, rows);
    if (columns == 4 * kLanes) return ZipWithShortRow<kFunction, 4>(a.data, a.row_step, b.data, out, rows);
    if (columns == 8 * kLanes) return ZipWithShortRow<kFunction, 8>(a.data, a.row_step, b.data, out, rows);
  }
  if (a.column_step != 0 && b.column_step != 0) return ZipRows<kFunction, false, false>(a, b, out, rows, columns);
  if (a.column_step != 0) return ZipRows<kFunction, false, true>(a, b, out, rows, columns);
  if (b.column_step != 0) return ZipRows<kFunction, true, false>(a, b, out, rows, columns);
  ZipRows<kFunction, true, true>(a, b, out, rows, columns);
}

template <int... kFunction>
constexpr auto LoopsFor(std::integer_sequence<int, kFunction...>) {
  return std::array{&Loop<static_cast<Binary>(kFunction)>...};
}

void ZipFloats(Binary function, const Strided& a, const Strided& b, float* out, int64_t rows, int64_t columns) {
  static constexpr auto kLoops = LoopsFor(std::make_integer_sequence<int, kBinaryCount>());
  if (columns > 0) kLoops[static_cast<int>(function)](a, b, out, rows, columns);
}

void ScaleFloatColumns(const float* x, const float* scale, const float* offset, float* y, int64_t rows,
                       int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    for (int64_t i = 0; i < columns; i += kLanes) {
      const int64_t rest = columns - i;
      const Vec result = hn::MulAdd(LoadFirst(x + i, rest), LoadFirst(scale + i, rest), LoadFirst(offset + i, rest));
      StoreFirst(result, y + i, rest);
    }
  }
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(ZipFloats);
HWY_EXPORT(ScaleFloatColumns);

void Zip(Binary function, const Strided& a, const Strided& b, float* out, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(ZipFloats)(function, a, b, out, rows, columns);
}

void ScaleColumns(const float* x, const float* scale, const float* offset, float* y, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(ScaleFloatColumns)(x, scale, offset, y, rows, columns);
}

}  // namespace plateau::core::simd
#endif
