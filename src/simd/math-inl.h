// Elementary functions on vectors, within a few units in the last place for every float, NaN and infinities included.
// Highway's own are right only in a narrow range. The polynomials are minimax fits, highest power first.
#if defined(PLATEAU_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PLATEAU_SIMD_MATH_INL_H
#undef PLATEAU_SIMD_MATH_INL_H
#else
#define PLATEAU_SIMD_MATH_INL_H
#endif

#include <limits>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
// ln 2 in two parts, the first so short that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375f;
inline constexpr float kLn2Low = -2.12194440e-4f;

template <class... Lower>
HWY_INLINE Vec Polynomial(Vec x, float highest, Lower... lower) {
  Vec sum = Splat(highest);
  ((sum = hn::MulAdd(sum, x, Splat(lower))), ...);
  return sum;
}

using IntVec = hn::Vec<hn::ScalableTag<int32_t>>;

// Adding this rounds to an integer, and leaves that in the low bits with the bias of an exponent.
inline constexpr float kRounder = 0x1.8p23f + 127;

// Requires n in [-126, 127].
HWY_INLINE Vec PowerOfTwo(IntVec n) { return hn::BitCast(kFloats, hn::ShiftLeft<23>(n + hn::Set(kInts, 127))); }
// The same for n + kRounder. It is 0 for n = -127.
HWY_INLINE Vec PowerOfTwo(Vec rounded) { return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, rounded))); }

// exp(x) = 2^exponent * (1 + fraction).
struct ExpParts {
  HWY_INLINE IntVec exponent() const { return hn::BitCast(kInts, rounded) - hn::BitCast(kInts, Splat(kRounder)); }

  Vec rounded;  // The exponent, plus kRounder.
  Vec fraction;
};

HWY_INLINE ExpParts SplitExp(Vec x) {
  const Vec rounded = hn::MulAdd(x, Splat(1.44269504f), Splat(kRounder));
  const Vec n = rounded - Splat(kRounder);
  const Vec r = hn::NegMulAdd(n, Splat(kLn2Low), hn::NegMulAdd(n, Splat(kLn2High), x));
  const Vec tail = Polynomial(r, 0.00139464752f, 0.00836660154f, 0.0416662805f, 0.166665435f, 0.5f);
  return {rounded, hn::MulAdd(r * r, tail, r)};
}

// Requires x <= 88. What would be denormal may be 0, as it is in a run anyway.
HWY_INLINE Vec ExpWithoutOverflow(Vec x) {
  const ExpParts parts = SplitExp(AtLeast(x, Splat(-88)));
  const Vec scale = PowerOfTwo(parts.rounded);
  return hn::MulAdd(parts.fraction, scale, scale);
}

HWY_INLINE Vec Exp(Vec x) {
  const ExpParts parts = SplitExp(Clamp(x, -104, 89));
  // In two factors, so that the product overflows and underflows by itself.
  const IntVec half = hn::ShiftRight<1>(parts.exponent());
  const Vec scale = PowerOfTwo(half);
  return hn::MulAdd(parts.fraction, scale, scale) * PowerOfTwo(parts.exponent() - half);
}

HWY_INLINE Vec Expm1(Vec x) {
  const ExpParts parts = SplitExp(Clamp(x, -20, 89));
  const Vec half_scale = PowerOfTwo(parts.exponent() - hn::Set(kInts, 1));
  const Vec half = hn::MulAdd(parts.fraction, half_scale, half_scale - Splat(0.5f));
  return hn::IfThenElse(hn::Abs(x) < Splat(1e-8f), x, half + half);
}

HWY_INLINE Vec Expm1OfNegative(Vec x) {
  const ExpParts parts = SplitExp(AtLeast(x, Splat(-20)));
  const Vec scale = PowerOfTwo(parts.rounded);
  return hn::MulAdd(parts.fraction, scale, scale - Splat(1));
}

HWY_INLINE Vec Log(Vec x) {
  const auto denormal = x < Splat(std::numeric_limits<float>::min());
  const IntVec bits = hn::BitCast(kInts, hn::IfThenElse(denormal, x * Splat(0x1p23f), x));
  // x = 2^n * m, with m between the square roots of 1/2 and 2.
  const IntVec exponent = hn::ShiftRight<23>(bits - hn::BitCast(kInts, Splat(0.70710678f)));
  const Vec f = hn::BitCast(kFloats, bits - hn::ShiftLeft<23>(exponent)) - Splat(1);
  const Vec n = hn::ConvertTo(kFloats, exponent) - hn::IfThenElseZero(denormal, Splat(23));
  // log(m) = 2 atanh(s), arranged so that the exact f leads.
  const Vec s = f / (f + Splat(2));
  const Vec series = s * s * Polynomial(s * s, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3);
  const Vec log_m = hn::MulAdd(s, series - f, f);
  Vec result = hn::MulAdd(n, Splat(kLn2High), hn::MulAdd(n, Splat(kLn2Low), log_m));
  result = hn::IfThenElse(x < Splat(kInfinity), result, x);
  result = hn::IfThenElse(x < Splat(0), Splat(std::numeric_limits<float>::quiet_NaN()), result);
  return hn::IfThenElse(x == Splat(0), Splat(-kInfinity), result);
}

HWY_INLINE Vec Log1p(Vec x) {
  // The quotient makes up for the rounding of the sum.
  const Vec sum = x + Splat(1);
  const Vec result = Log(sum) * (x / (sum - Splat(1)));
  return hn::IfThenElse(hn::Or(sum == Splat(1), x == Splat(kInfinity)), x, result);
}

HWY_INLINE Vec Tanh(Vec x) {
  const Vec magnitude = AtMost(hn::Abs(x), Splat(10));
  const ExpParts parts = SplitExp(magnitude + magnitude);
  const Vec scale = PowerOfTwo(parts.rounded);
  const Vec expm1 = hn::MulAdd(parts.fraction, scale, scale - Splat(1));
  return hn::CopySignToAbs(expm1 / (expm1 + Splat(2)), x);
}

HWY_INLINE Vec Sigmoid(Vec x) {
  const ExpParts parts = SplitExp(hn::Neg(AtMost(x, Splat(20))));
  const Vec scale = PowerOfTwo(parts.rounded);
  const Vec result = Splat(1) / hn::MulAdd(parts.fraction, scale, scale + Splat(1));
  const auto is_tiny = x < Splat(-80);
  return HWY_LIKELY(hn::AllFalse(kFloats, is_tiny)) ? result : hn::IfThenElse(is_tiny, Exp(x), result);
}

HWY_INLINE Vec Softplus(Vec x) { return AtLeast(x, Splat(0)) + Log1p(Exp(hn::Neg(hn::Abs(x)))); }

HWY_INLINE Vec Erf(Vec x) {
  const Vec a = AtMost(hn::Abs(x), Splat(4));
  const Vec near = a * Polynomial(a * a, 7.85385346e-05f, -0.000801019138f, 0.00518832728f, -0.026853811f, 0.112835854f,
                                  -0.37612626f, 1.12837911f);
  const ExpParts erfc = SplitExp(Polynomial(a - Splat(1), 0.000185576006f, -0.00182617037f, 0.00989090092f,
                                            -0.0415006913f, -0.84311831f, -2.6389668f, -1.84960556f));
  const Vec far = hn::NegMulAdd(erfc.fraction + Splat(1), PowerOfTwo(erfc.rounded), Splat(1));
  return hn::CopySignToAbs(hn::IfThenElse(a < Splat(1), near, far), x);
}

HWY_INLINE Vec Erfc(Vec x) {
  const Vec a = AtMost(hn::Abs(x), Splat(10.2f));
  const Vec t = Splat(2) / (a + Splat(2));
  const Vec scaled =
      t * Polynomial(t - Splat(0.5f), 0.0116852392f, -0.0674917549f, 0.0465101562f, 0.0973227844f, -0.102960713f,
                     -0.172019109f, 0.14574337f, 0.558942974f, 0.687160909f, 0.510791361f);
  // exp(-a^2) magnifies the rounding error of the square, so that is recovered from halves whose products are exact.
  const Vec high = hn::And(a, hn::BitCast(kFloats, hn::Set(kInts, -4096)));
  const Vec square = a * a;
  const Vec error = hn::MulAdd(a - high, a + high, high * high - square);
  const Vec result = Exp(hn::Neg(square)) * hn::NegMulAdd(scaled, error, scaled);
  return hn::IfThenElse(x < Splat(0), Splat(2) - result, result);
}

// x * P(X < x) for a standard normal X. Unlike the others, it loses relative precision in its tail, below x = -2.
HWY_INLINE Vec Gelu(Vec x) {
  const Vec a = AtMost(hn::Abs(x), Splat(13.2f));
  // The odd and the even powers make two short chains of instructions in place of a long one.
  const Vec odd = Polynomial(a * a, 2.17850024e-08f, 1.02730035e-05f, -0.00055732402f, -0.052944799f, -1.15112297f);
  const Vec even = Polynomial(a * a, -8.11279005e-07f, -2.96117972e-05f, 0.00766528626f, -0.4590533f, -1.0f);
  const Vec log2_tail = AtLeast(hn::MulAdd(odd, a, even), Splat(-127));
  const Vec rounded = log2_tail + Splat(kRounder), r = log2_tail - (rounded - Splat(kRounder));
  const Vec tail = PowerOfTwo(rounded) * hn::MulAdd(Polynomial(r * r, 0.00132647387f, 0.0555073375f, 0.693146978f), r,
                                                    Polynomial(r * r, 0.00967151667f, 0.24022242f, 1.0f));
  return x * hn::IfNegativeThenElse(x, tail, Splat(1) - tail);
}

}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
