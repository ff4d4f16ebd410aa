#include "simd/convert.h"

#include <algorithm>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/convert.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<uint32_t> kWords;
constexpr hn::Rebind<uint16_t, decltype(kFloats)> kHalfWords;
constexpr hn::Rebind<hwy::float16_t, decltype(kFloats)> kHalves;
// Where there is no instruction for float16, Highway mistakes infinities.
constexpr bool kHasFloat16 = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

// Applies `convert` to whole vectors. The last is filled up with zeros.
template <class From, class To, class Convert>
HWY_INLINE void ConvertVectors(const From* from, To* to, int64_t count, const Convert& convert) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) convert(from + i, to + i);
  if (i == count) return;
  From rest[kLanes] = {};
  To converted[kLanes];
  std::copy(from + i, from + count, rest);
  convert(rest, converted);
  std::copy_n(converted, count - i, to + i);
}

void ToFloat16(const float* from, Float16* to, int64_t count) {
  ConvertVectors(from, to, count, [](const float* x, Float16* y) HWY_ATTR {
    if constexpr (kHasFloat16) {
      hn::StoreU(hn::BitCast(kHalfWords, hn::DemoteTo(kHalves, Load(x))), kHalfWords, &y->bits);
    } else {
      for (int i = 0; i < kLanes; ++i) y[i] = Float16(x[i]);
    }
  });
}

void FromFloat16(const Float16* from, float* to, int64_t count) {
  ConvertVectors(from, to, count, [](const Float16* x, float* y) HWY_ATTR {
    if constexpr (kHasFloat16) {
      Store(hn::PromoteTo(kFloats, hn::BitCast(kHalves, hn::LoadU(kHalfWords, &x->bits))), y);
    } else {
      for (int i = 0; i < kLanes; ++i) y[i] = static_cast<float>(x[i]);
    }
  });
}

void ToBFloat16(const float* from, BFloat16* to, int64_t count) {
  ConvertVectors(from, to, count, [](const float* x, BFloat16* y) HWY_ATTR {
    const auto word = hn::BitCast(kWords, Load(x)), high = hn::ShiftRight<16>(word);
    const auto rounded = hn::ShiftRight<16>(word + hn::Set(kWords, 0x7fff) + hn::And(high, hn::Set(kWords, 1)));
    const auto nan = hn::Or(hn::And(high, hn::Set(kWords, 0x8000)), hn::Set(kWords, 0x7fc0));
    const auto bits = hn::IfThenElse(hn::RebindMask(kWords, hn::IsNaN(Load(x))), nan, rounded);
    hn::StoreU(hn::TruncateTo(kHalfWords, bits), kHalfWords, &y->bits);
  });
}

void FromBFloat16(const BFloat16* from, float* to, int64_t count) {
  ConvertVectors(from, to, count, [](const BFloat16* x, float* y) HWY_ATTR {
    Store(hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kWords, hn::LoadU(kHalfWords, &x->bits)))), y);
  });
}

void ToBytes(const float* from, uint8_t* to, int64_t count) {
  ConvertVectors(from, to, count, [](const float* x, uint8_t* y) HWY_ATTR {
    const hn::Rebind<uint8_t, decltype(kFloats)> bytes;
    const Vec in_range = hn::IfThenElseZero(hn::Abs(Load(x)) < Splat(0x1p31f), Load(x));
    hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(kWords, hn::ConvertTo(kInts, in_range))), bytes, y);
  });
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(ToFloat16);
HWY_EXPORT(FromFloat16);
HWY_EXPORT(ToBFloat16);
HWY_EXPORT(FromBFloat16);
HWY_EXPORT(ToBytes);

void Convert(const float* from, Float16* to, int64_t count) { HWY_DYNAMIC_DISPATCH(ToFloat16)(from, to, count); }
void Convert(const float* from, BFloat16* to, int64_t count) { HWY_DYNAMIC_DISPATCH(ToBFloat16)(from, to, count); }
void Convert(const Float16* from, float* to, int64_t count) { HWY_DYNAMIC_DISPATCH(FromFloat16)(from, to, count); }
void Convert(const BFloat16* from, float* to, int64_t count) { HWY_DYNAMIC_DISPATCH(FromBFloat16)(from, to, count); }
void Convert(const float* from, int8_t* to, int64_t count) {
  HWY_DYNAMIC_DISPATCH(ToBytes)(from, reinterpret_cast<uint8_t*>(to), count);
}

}  // namespace plateau::core::simd
#endif
