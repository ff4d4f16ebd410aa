#include "simd/sweep.h"

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/sweep.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

using Ints = decltype(hn::Zero(kInts));

// A power of two converts to a float exactly, and its exponent is then the place of its bit.
HWY_INLINE Ints LowestClearBit(Ints bits) {
  const Ints lowest = hn::AndNot(bits, bits + hn::Set(kInts, 1));
  const Ints exponent = hn::ShiftRight<23>(hn::BitCast(kInts, hn::Abs(hn::ConvertTo(kFloats, lowest))));
  return exponent - hn::Set(kInts, 127);
}

void SweepInts(std::span<const SweepTest> tests, const int32_t* columns, int rows, int32_t first_leaf,
               int32_t* leaves) {
  constexpr int kVectors = 4;
  static_assert(kSweepRows % (kVectors * kLanes) == 0);
  for (int row = 0; row < rows; row += kVectors * kLanes) {
    Ints ruled_out[kVectors];
    PLATEAU_UNROLL
    for (Ints& bits : ruled_out) bits = hn::Zero(kInts);
    for (const SweepTest& test : tests) {
      const int32_t* column = columns + row + test.column_start;
      const Ints mask = hn::Set(kInts, test.mask), threshold = hn::Set(kInts, test.threshold);
      const Ints bits = hn::Set(kInts, static_cast<int32_t>(test.ruled_out));
      PLATEAU_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto passes = hn::And(hn::LoadU(kInts, column + v * kLanes), mask) > threshold;
        ruled_out[v] = hn::Or(ruled_out[v], hn::IfThenElseZero(passes, bits));
      }
    }
    PLATEAU_UNROLL
    for (int v = 0; v < kVectors; ++v)
      hn::StoreU(LowestClearBit(ruled_out[v]) + hn::Set(kInts, first_leaf), kInts, leaves + row + v * kLanes);
  }
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(SweepInts);

void SweepTree(std::span<const SweepTest> tests, const int32_t* columns, int rows, int32_t first_leaf,
               int32_t* leaves) {
  HWY_DYNAMIC_DISPATCH(SweepInts)(tests, columns, rows, first_leaf, leaves);
}

}  // namespace plateau::core::simd
#endif
