#include "simd/distances.h"

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/distances.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Vec LoadFirstOf(const float* from, int64_t count) { return LoadFirst(from, count); }

HWY_INLINE Vec LoadFirstOf(const int8_t* from, int64_t count) {
  int8_t few[kLanes] = {};
  if (count < kLanes) from = static_cast<const int8_t*>(std::memcpy(few, from, count));
  return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<int8_t, decltype(kInts)>(), from)));
}

template <bool kSubtracts, class T>
HWY_INLINE void Measure(std::span<const float> query, const T* points, std::span<const int32_t> rows, float* out) {
  const int64_t width = std::ssize(query);
  for (const int32_t row : rows) {
    Vec sum = Splat(0);
    const T* point = points + row * width;
    const auto add = [&](int64_t i, int64_t count) HWY_ATTR {
      const Vec a = LoadFirst(query.data() + i, count), b = LoadFirstOf(point + i, count);
      sum = kSubtracts ? hn::MulAdd(a - b, a - b, sum) : hn::MulAdd(a, b, sum);
    };
    int64_t i = 0;
    for (; i + kLanes <= width; i += kLanes) add(i, kLanes);
    if (i < width) add(i, width - i);
    *out++ = SumLanes(sum);
  }
}

void DotFloats(std::span<const float> query, const float* points, std::span<const int32_t> rows, float* out) {
  Measure<false>(query, points, rows, out);
}
void DotBytes(std::span<const float> query, const int8_t* points, std::span<const int32_t> rows, float* out) {
  Measure<false>(query, points, rows, out);
}
void SquareFloats(std::span<const float> query, const float* points, std::span<const int32_t> rows, float* out) {
  Measure<true>(query, points, rows, out);
}

void SumBytes(const uint8_t* tables, const uint8_t* group, int64_t pairs, uint16_t* sums) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t point = 0; point < kCodeGroup; ++point) {
    sums[point] = 0;
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const uint8_t codes = group[pair * kCodeGroup + PlaceInCodeGroup(point)];
      sums[point] += tables[2 * pair * kCodeValues + codes % 16] + tables[(2 * pair + 1) * kCodeValues + codes / 16];
    }
  }
#else
  constexpr hn::ScalableTag<uint8_t> kBytes;
  constexpr hn::ScalableTag<uint16_t> kWords;
  for (int64_t first = 0; first < kCodeGroup; first += hn::MaxLanes(kBytes)) {
    // A word holds two points. Its high byte is summed apart, and taken out of the sum of the words at the end.
    auto words = hn::Zero(kWords), high_bytes = words;
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const auto codes = hn::LoadU(kBytes, group + pair * kCodeGroup + first);
      const uint8_t* table = tables + 2 * pair * kCodeValues;
      const auto low = hn::TableLookupBytes(hn::LoadDup128(kBytes, table), hn::And(codes, hn::Set(kBytes, 15)));
      const auto high = hn::TableLookupBytes(hn::LoadDup128(kBytes, table + kCodeValues), hn::ShiftRight<4>(codes));
      const auto a = hn::BitCast(kWords, low), b = hn::BitCast(kWords, high);
      words += a + b;
      high_bytes += hn::ShiftRight<8>(a) + hn::ShiftRight<8>(b);
    }
    hn::StoreU(words - hn::ShiftLeft<8>(high_bytes), kWords, sums + first / 2);
    hn::StoreU(high_bytes, kWords, sums + (kCodeGroup + first) / 2);
  }
#endif
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(DotFloats);
HWY_EXPORT(DotBytes);
HWY_EXPORT(SquareFloats);
HWY_EXPORT(SumBytes);

void DotProducts(std::span<const float> query, const float* points, std::span<const int32_t> rows, float* out) {
  HWY_DYNAMIC_DISPATCH(DotFloats)(query, points, rows, out);
}
void DotProducts(std::span<const float> query, const int8_t* points, std::span<const int32_t> rows, float* out) {
  HWY_DYNAMIC_DISPATCH(DotBytes)(query, points, rows, out);
}
void SquaredDistances(std::span<const float> query, const float* points, std::span<const int32_t> rows, float* out) {
  HWY_DYNAMIC_DISPATCH(SquareFloats)(query, points, rows, out);
}
void SumSelectedBytes(const uint8_t* tables, const uint8_t* group, int64_t pairs, uint16_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumBytes)(tables, group, pairs, sums);
}

}  // namespace plateau::core::simd
#endif
