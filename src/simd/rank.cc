#include "simd/rank.h"

#include <limits>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/rank.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

// Integers in the order of the floats, with both zeros equal and NaN lowest.
HWY_INLINE auto OrderedKeys(Vec x) {
  const auto magnitude = hn::BitCast(kInts, hn::IfThenZeroElse(x == Splat(0), hn::Abs(x)));
  const auto keys = hn::IfThenElse(hn::RebindMask(kInts, x < Splat(0)), hn::Neg(magnitude), magnitude);
  return hn::IfThenElse(hn::RebindMask(kInts, hn::IsNaN(x)), hn::Set(kInts, -std::numeric_limits<int32_t>::max()),
                        keys);
}

// For each of kVectors vectors of keys from `first` on, counts the larger ones among all `count`.
template <int kVectors>
HWY_INLINE void CountLarger(const int32_t* keys, int64_t count, int64_t first, int32_t* larger) {
  decltype(hn::Zero(kInts)) own[kVectors], counts[kVectors];
  PLATEAU_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    own[v] = hn::LoadU(kInts, keys + first + v * kLanes);
    counts[v] = hn::Zero(kInts);
  }
  for (int64_t j = 0; j < count; ++j) {
    const auto other = hn::Set(kInts, keys[j]);
    PLATEAU_UNROLL
    for (int v = 0; v < kVectors; ++v) counts[v] -= hn::VecFromMask(kInts, other > own[v]);
  }
  PLATEAU_UNROLL
  for (int v = 0; v < kVectors; ++v) hn::StoreU(counts[v], kInts, larger + first + v * kLanes);
}

// An element's place is the number of those that are larger, or equal and earlier.
void RankFloats(const float* x, int64_t count, int32_t* order) {
  int32_t keys[kMostToRank], larger[kMostToRank], equal_so_far[kMostToRank];
  for (int64_t i = 0; i < count; i += kLanes) {
    hn::StoreU(OrderedKeys(LoadFirst(x + i, count - i)), kInts, keys + i);
    hn::StoreU(hn::Zero(kInts), kInts, equal_so_far + i);
  }
  int64_t first = 0;
  for (; first + 3 * kLanes < count; first += 4 * kLanes) CountLarger<4>(keys, count, first, larger);
  for (; first < count; first += kLanes) CountLarger<1>(keys, count, first, larger);
  for (int32_t i = 0; i < count; ++i) order[larger[i] + equal_so_far[larger[i]]++] = i;
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(RankFloats);

void RankDescending(const float* x, int64_t count, int32_t* order) {
  HWY_DYNAMIC_DISPATCH(RankFloats)(x, count, order);
}

}  // namespace plateau::core::simd
#endif
