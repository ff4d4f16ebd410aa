#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace plateau::core::simd {

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kInf = std::numeric_limits<float>::infinity();

// Either side of each target's vector, and of the loops that take several.
inline constexpr int64_t kLengths[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 67};

// Runs `check` on each target that the CPU offers.
template <class Check>
void OnEachTarget(const Check& check) {
  const int64_t supported = hwy::SupportedTargets();
  const int64_t targets[] = {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_STATIC_TARGET};
  for (const int64_t target : targets) {
    if ((supported & target) == 0 || testing::Test::HasFailure()) continue;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::GetChosenTarget().Update(target);
    check();
  }
  hwy::GetChosenTarget().DeInit();
}

// Small integers, whose sums and products are exact in any order.
inline std::vector<float> SmallIntegers(int64_t count, uint32_t seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 9) - 4;
  return values;
}

inline bool SameValue(float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace plateau::core::simd
