#include "simd/unary.h"

#include <array>
#include <utility>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/unary.cc"
#include <hwy/foreach_target.h>
#include "simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Vec RoundToFloat16(Vec x) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::PromoteTo(kFloats, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(kFloats)>(), x));
#else
  // Adding a power of two that is 13 bits larger drops as many.
  const Vec rounder = Clamp(hn::And(x, Splat(kInfinity)), 0x1p-14f, 0x1p16f) * Splat(0x1p13f);
  const Vec magnitude = hn::Abs(x) + rounder - rounder;
  return hn::CopySignToAbs(hn::IfThenElse(magnitude > Splat(65504), Splat(kInfinity), magnitude), x);
#endif
}

HWY_INLINE Vec RoundToBFloat16(Vec x) {
  const hn::ScalableTag<uint32_t> words;
  const auto bits = hn::BitCast(words, x), is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
  const auto rounded = hn::And(bits + hn::Set(words, 0x7fff) + is_odd, hn::Set(words, 0xffff0000));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::BitCast(kFloats, rounded));
}

template <Unary kFunction>
HWY_INLINE Vec Apply(Vec x, float alpha) {
  using enum Unary;
  const Vec zero = Splat(0), one = Splat(1);
  switch (kFunction) {
    case kIdentity:
      return x;
    case kAbs:
      return hn::Abs(x);
    case kNegate:
      return hn::Neg(x);
    case kSign:
      return hn::IfThenElse(hn::Abs(x) > zero, hn::CopySignToAbs(one, x), hn::IfThenZeroElse(x == zero, x));
    case kSquare:
      return x * x;
    case kCube:
      return x * x * x;
    case kSqrt:
      return hn::Sqrt(x);
    case kRsqrt:
      return one / hn::Sqrt(x);
    case kReciprocal:
      return one / x;
    case kFloor:
      return hn::Floor(x);
    case kCeil:
      return hn::Ceil(x);
    case kRound: {
      // Floats this large have no fraction. Highway's fallback rounds 0.49999997 up.
      const Vec rounder = Splat(0x1p23f), magnitude = hn::Abs(x);
      return hn::IfThenElse(magnitude < rounder, hn::CopySignToAbs(magnitude + rounder - rounder, x), x);
    }
    case kExp:
      return Exp(x);
    case kExpm1:
      return Expm1(x);
    case kLog:
      return Log(x);
    case kLog1p:
      return Log1p(x);
    case kErf:
      return Erf(x);
    case kErfc:
      return Erfc(x);
    case kTanh:
      return Tanh(x);
    case kSigmoid:
      return Sigmoid(x);
    case kRelu:
      return AtLeast(x, zero);
    case kRelu6:
      return Clamp(x, 0, 6);
    case kLeakyRelu:
      return hn::IfThenElse(x > zero, x, x * Splat(alpha));
    case kElu:
      return hn::IfThenElse(x < zero, Expm1OfNegative(x), x);
    case kSelu:
      return hn::IfThenElse(x < zero, Expm1OfNegative(x) * Splat(kSeluScale * kSeluAlpha), x * Splat(kSeluScale));
    case kSoftplus:
      return Softplus(x);
    case kSoftsign:
      return x / (hn::Abs(x) + one);
    case kSwish:
      return x * Sigmoid(x);
    case kGelu:
      return Gelu(x);
    case kRoundToFloat16:
      return RoundToFloat16(x);
    case kRoundToBFloat16:
      return RoundToBFloat16(x);
    case kFloat16Sigmoid: {
      const Vec power = RoundToFloat16(ExpWithoutOverflow(AtMost(x, Splat(11))));
      return RoundToFloat16(power / RoundToFloat16(power + one));
    }
    case kBFloat16Sigmoid: {
      const Vec power = RoundToBFloat16(Exp(AtMost(x, Splat(11))));
      return RoundToBFloat16(power / RoundToBFloat16(power + one));
    }
  }
}

template <Unary kFunction>
void Loop(const float* x, float* y, int64_t count, float alpha) {
  using enum Unary;
  constexpr bool kIsCheap =
      kFunction == kRelu || kFunction == kRoundToFloat16 || kFunction == kSquare || kFunction == kAbs;
  int64_t i = 0;
  for (; kIsCheap && i + 4 * kLanes <= count; i += 4 * kLanes) {
    PLATEAU_UNROLL
    for (int64_t k = 0; k < 4 * kLanes; k += kLanes) Store(Apply<kFunction>(Load(x + i + k), alpha), y + i + k);
  }
  for (; i + kLanes <= count; i += kLanes) Store(Apply<kFunction>(Load(x + i), alpha), y + i);
  if (i < count) StoreFirst(Apply<kFunction>(LoadFirst(x + i, count - i), alpha), y + i, count - i);
}

template <int... kFunction>
constexpr auto LoopsFor(std::integer_sequence<int, kFunction...>) {
  return std::array{&Loop<static_cast<Unary>(kFunction)>...};
}

void MapFloats(Unary function, const float* x, float* y, int64_t count, float alpha) {
  static constexpr auto kLoops = LoopsFor(std::make_integer_sequence<int, kUnaryCount>());
  kLoops[static_cast<int>(function)](x, y, count, alpha);
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(MapFloats);

void Map(Unary function, const float* x, float* y, int64_t count, float alpha) {
  HWY_DYNAMIC_DISPATCH(MapFloats)(function, x, y, count, alpha);
}

}  // namespace plateau::core::simd
#endif
