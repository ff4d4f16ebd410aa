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

// Several rows share each load of the query, and do not wait for each other's sums.
template <bool kSubtracts, int kRows, class T>
HWY_INLINE void MeasureRows(std::span<const float> query, const T* points, const int32_t* rows, float* out) {
  const int64_t width = std::ssize(query);
  Vec sums[kRows];
  PLATEAU_UNROLL
  for (int r = 0; r < kRows; ++r) sums[r] = Splat(0);
  const auto add = [&](int64_t i, int64_t count) HWY_ATTR __attribute__((always_inline)) {
    const Vec a = LoadFirst(query.data() + i, count);
    PLATEAU_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Vec b = LoadFirstOf(points + rows[r] * width + i, count);
      sums[r] = kSubtracts ? hn::MulAdd(a - b, a - b, sums[r]) : hn::MulAdd(a, b, sums[r]);
    }
  };
  int64_t i = 0;
  for (; i + kLanes <= width; i += kLanes) add(i, kLanes);
  if (i < width) add(i, width - i);
  PLATEAU_UNROLL
  for (int r = 0; r < kRows; ++r) out[r] = SumLanes(sums[r]);
}

template <bool kSubtracts, class T>
HWY_INLINE void Measure(std::span<const float> query, const T* points, std::span<const int32_t> rows, float* out) {
  size_t i = 0;
  for (; i + 4 <= rows.size(); i += 4) MeasureRows<kSubtracts, 4>(query, points, &rows[i], out + i);
  for (; i < rows.size(); ++i) MeasureRows<kSubtracts, 1>(query, points, &rows[i], out + i);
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

uint64_t SumBytes(const uint8_t* tables, const uint8_t* group, int64_t pairs, uint16_t limit, uint16_t* sums) {
  uint64_t above = 0;
#if HWY_TARGET == HWY_SCALAR
  for (int64_t point = 0; point < kCodeGroup; ++point) {
    uint16_t& sum = sums[PlaceOfSum(point)] = 0;
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const uint8_t codes = group[pair * kCodeGroup + point];
      sum += tables[2 * pair * kCodeValues + codes % 16] + tables[(2 * pair + 1) * kCodeValues + codes / 16];
    }
    above |= uint64_t{sum > limit} << point;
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
    const auto low_bytes = words - hn::ShiftLeft<8>(high_bytes), bound = hn::Set(kWords, limit);
    hn::StoreU(low_bytes, kWords, sums + PlaceOfSum(first));
    hn::StoreU(high_bytes, kWords, sums + PlaceOfSum(first + 1));
    // The bits are taken from bytes: from words that needs PEXT, which some of AMD's CPUs run in microcode.
    const auto flags = hn::Or(hn::ShiftRight<8>(hn::VecFromMask(kWords, low_bytes > bound)),
                              hn::ShiftLeft<8>(hn::VecFromMask(kWords, high_bytes > bound)));
    uint64_t bits = 0;
    hn::StoreMaskBits(kBytes, hn::MaskFromVec(hn::BitCast(kBytes, flags)), reinterpret_cast<uint8_t*>(&bits));
    above |= bits << first;
  }
#endif
  return ~above;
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
uint64_t SumSelectedBytes(const uint8_t* tables, const uint8_t* group, int64_t pairs, uint16_t limit, uint16_t* sums) {
  return HWY_DYNAMIC_DISPATCH(SumBytes)(tables, group, pairs, limit, sums);
}

}  // namespace plateau::core::simd
#endif
