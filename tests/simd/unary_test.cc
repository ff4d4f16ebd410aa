#include "simd/unary.h"

#include <algorithm>
#include <bit>

#include "base/half.h"
#include "tests/simd/each_target.h"

namespace plateau::core::simd {
namespace {

constexpr float kAlpha = 0.25f;

// Some hundreds of floats for each sign and exponent, NaN and denormals among them, and the edges of the domains.
std::vector<float> AllKindsOfFloats() {
  std::vector<float> values;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 40'009)
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  for (const float edge : {0.0f, 0.5f, 1.0f, 1.5f, 2.5f, 4.0f, 10.0f, 87.3365f, 88.7228f, 0x1p23f, 0x1p-126f, kInf}) {
    for (const float near : {edge, std::nextafter(edge, 0.0f), std::nextafter(edge, kInf)})
      values.insert(values.end(), {near, -near});
  }
  return values;
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

TEST(Map, AgreesWithTheCLibraryOverAllExponents) {
  using enum Unary;
  const struct {
    Unary function;
    double (*expected)(double);
    double ulps;
  } kCases[] = {
      {kIdentity, [](double x) { return x; }, 0},
      {kAbs, std::fabs, 0},
      {kNegate, [](double x) { return -x; }, 0},
      {kSign, [](double x) { return x > 0   ? 1
                                    : x < 0 ? -1
                                            : x; }, 0},
      {kSquare, [](double x) { return x * x; }, 0},
      {kCube, [](double x) { return x * x * x; }, 1},
      {kSqrt, std::sqrt, 0},
      {kRsqrt, [](double x) { return 1 / std::sqrt(x); }, 1},
      {kReciprocal, [](double x) { return 1 / x; }, 0},
      {kFloor, std::floor, 0},
      {kCeil, std::ceil, 0},
      {kRound, std::nearbyint, 0},
      {kExp, std::exp, 1},
      {kExpm1, std::expm1, 2},
      {kLog, std::log, 1},
      {kLog1p, std::log1p, 2},
      {kErf, std::erf, 2},
      {kErfc, std::erfc, 4},
      {kTanh, std::tanh, 2},
      {kSigmoid, Sigmoid, 2},
      {kRelu, [](double x) { return std::max(x, 0.0); }, 0},
      {kRelu6, [](double x) { return std::min(std::max(x, 0.0), 6.0); }, 0},
      {kLeakyRelu, [](double x) { return x > 0 ? x : x * kAlpha; }, 0},
      {kElu, [](double x) { return x < 0 ? std::expm1(x) : x; }, 2},
      {kSelu, [](double x) { return kSeluScale * (x < 0 ? kSeluAlpha * std::expm1(x) : x); }, 3},
      {kSoftplus, [](double x) { return x > 100 ? x : std::log1p(std::exp(x)); }, 3},
      {kSoftsign, [](double x) { return x / (std::fabs(x) + 1); }, 1},
      {kSwish, [](double x) { return x * Sigmoid(x); }, 3},
      {kRoundToFloat16, [](double x) -> double { return static_cast<float>(Float16(static_cast<float>(x))); }, 0},
      {kRoundToBFloat16, [](double x) -> double { return static_cast<float>(BFloat16(static_cast<float>(x))); }, 0},
  };
  static_assert(std::size(kCases) + 3 == kUnaryCount);  // The others have tests of their own.
  const std::vector<float> x = AllKindsOfFloats();
  std::vector<float> y(x.size());
  OnEachTarget([&] {
    for (const auto& c : kCases) {
      Map(c.function, x.data(), y.data(), std::ssize(x), kAlpha);
      for (size_t i = 0; i < x.size(); ++i) {
        const auto want = static_cast<float>(c.expected(x[i]));
        // Denormals, which runs flush to zero, have no relative precision.
        const double unit = std::max(std::fabs(want) * 0x1p-23, 0x1p-143);
        if (SameValue(y[i], want) || (std::isfinite(want) && std::fabs(y[i] - want) <= c.ulps * unit)) continue;
        ADD_FAILURE() << "function " << static_cast<int>(c.function) << " of " << x[i] << " is " << y[i] << ", off by "
                      << (y[i] - want) / unit << " units";
        break;
      }
    }
  });
}

TEST(Map, GeluIsWithinTwoMillionthsOfItsValueOrOfATenth) {
  const std::vector<float> x = AllKindsOfFloats();
  std::vector<float> y(x.size());
  OnEachTarget([&] {
    Map(Unary::kGelu, x.data(), y.data(), std::ssize(x));
    for (size_t i = 0; i < x.size(); ++i) {
      const auto want = static_cast<float>(0.5 * x[i] * std::erfc(-x[i] / std::sqrt(2.0)));
      if (SameValue(y[i], want)) continue;
      ASSERT_NEAR(y[i], want, 2e-6 * std::max(std::fabs(want), x[i] < -1 ? 0.1f : 1e-30f)) << x[i];
    }
  });
}

template <class Half>
void CheckSigmoidOfEveryHalf(Unary function) {
  const auto round = [](double value) { return static_cast<float>(Half(static_cast<float>(value))); };
  int unequal = 0;
  for (int bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto x = static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
    const float power = round(std::exp(double{x})), want = std::isinf(power) ? 1 : round(power / round(power + 1));
    float y = 0;
    Map(function, &x, &y, 1);
    if (SameValue(y, want)) continue;
    // The last bit of the power can decide a tie.
    ASSERT_NEAR(y, want, want / 100) << x;
    ++unequal;
  }
  EXPECT_LT(unequal, 8);
}

TEST(Map, RoundsEachStepOfAHalfSigmoid) {
  OnEachTarget([] {
    CheckSigmoidOfEveryHalf<Float16>(Unary::kFloat16Sigmoid);
    CheckSigmoidOfEveryHalf<BFloat16>(Unary::kBFloat16Sigmoid);
  });
}

TEST(Map, WorksInPlaceAndStopsAtTheEnd) {
  OnEachTarget([] {
    Map(Unary::kNegate, nullptr, nullptr, 0);
    for (const int64_t length : kLengths) {
      std::vector<float> values = SmallIntegers(length + 17, 1), want = values;
      for (int64_t i = 1; i <= length; ++i) want[i] = -want[i];
      Map(Unary::kNegate, &values[1], &values[1], length);
      EXPECT_EQ(values, want);
    }
  });
}

}  // namespace
}  // namespace plateau::core::simd
