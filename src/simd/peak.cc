#include <algorithm>

#include "base/deadline.h"
#include "simd/cpu.h"

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/peak.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

// Returns the number of operations. `value` goes in and out so that the compiler can leave out none of them.
int64_t MultiplyAndAdd(volatile float* value) {
  // Enough independent sums to hide the latency, and few enough for the registers.
  constexpr int kSums = HWY_ARCH_ARM ? 24 : 14, kRounds = 20'000;
  const Vec half = Splat(*value);
  Vec sums[kSums];
#pragma GCC unroll 24
  for (Vec& sum : sums) sum = Splat(*value);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 24
    for (Vec& sum : sums) sum = hn::MulAdd(sum, half, half);
  }
#pragma GCC unroll 24
  for (const Vec sum : sums) *value = SumLanes(sum);
  return 2 * kLanes * kSums * kRounds;
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(MultiplyAndAdd);

double MeasurePeakFlops() {
  double best = 0;
  for (int64_t start = MonotonicNanos(), end = start + 20'000'000; start < end; start = MonotonicNanos()) {
    volatile float half = 0.5;
    const auto flops = static_cast<double>(HWY_DYNAMIC_DISPATCH(MultiplyAndAdd)(&half));
    best = std::max(best, 1e9 * flops / static_cast<double>(std::max<int64_t>(MonotonicNanos() - start, 1)));
  }
  return best;
}

}  // namespace plateau::core::simd
#endif
