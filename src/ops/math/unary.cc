// Elementary functions of one tensor.
#include "ops/math/elementwise.h"
#include "ops/math/half_steps.h"
#include "ops/math/scalar.h"

namespace plateau::core {
namespace {

using V = simd::Unary;

constexpr auto kNegate = []<class T>(T x) { return std::is_integral_v<T> ? WrappingSubtract(T{0}, x) : -x; };
constexpr auto kAbs = []<class T>(T x) { return std::signbit(x) ? kNegate(x) : x; };

constexpr auto kSign = []<class T>(T x) -> T {
  if constexpr (kIsComplex<T>) {
    return x == T{0} ? T{0} : x / std::abs(x);
  } else {
    return IsNan(x) ? x : static_cast<T>((x > 0) - (x < 0));
  }
};

constexpr auto kRound = []<class T>(T x) -> T {
  if constexpr (std::is_integral_v<T>) {
    return 0;  // As TensorFlow's kernel does. `tf.round` returns integers as they are, without the op.
  } else {
    return std::nearbyint(x);
  }
};

constexpr auto kExpm1 = []<class T>(T x) -> T {
  if constexpr (kIsComplex<T>) {
    const auto half_sine = std::sin(x.imag() / 2);
    return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine,
            std::exp(x.real()) * std::sin(x.imag())};
  } else {
    return std::expm1(x);
  }
};

constexpr auto kLog1p = []<class T>(T x) -> T {
  if constexpr (kIsComplex<T>) {
    const T sum = x + T{1};
    return sum == T{1} ? x : std::log(sum) * (x / (sum - T{1}));
  } else {
    return std::log1p(x);
  }
};

constexpr auto kReciprocal = []<class T>(T x) { return T{1} / x; };

constexpr auto kSigmoid = []<class T>(T x) { return kReciprocal(T{1} + std::exp(-x)); };
constexpr auto kHalfSigmoid = []<class R>(R x) -> R {
  const R power = std::exp(x.value);
  return std::isinf(power.value) ? 1 : power / (power + 1);
};

template <auto kFunction>
constexpr auto Library = Unary<InexactTypes, kFunction, kLibraryMath>;
template <V kVector, auto kFunction>
constexpr auto VectorLibrary = VectorUnary<kVector, OtherInexactTypes, kFunction, kLibraryMath>;

constexpr std::string_view kPredicate = "x: T -> y: bool";

constexpr OpDef kOps[] = {
    {"Abs", kUnarySignature, VectorUnary<V::kAbs, Join<Float64, IndexTypes>, kAbs>, kWidens},
    {"Neg", kUnarySignature, VectorUnary<V::kNegate, OtherNumberTypes, kNegate>, kWidens},
    {"Sign", kUnarySignature, VectorUnary<V::kSign, Join<OtherInexactTypes, IndexTypes>, kSign>, kWidens},
    {"Square", kUnarySignature, VectorUnary<V::kSquare, OtherNumberTypes, [](auto x) { return kMultiply(x, x); }>,
     kWidens},
    {"Reciprocal", kUnarySignature, VectorUnary<V::kReciprocal, OtherInexactTypes, kReciprocal>, kWidensHalves},
    {"Inv", kUnarySignature, VectorUnary<V::kReciprocal, OtherInexactTypes, kReciprocal>, kWidensHalves},
    {"Floor", kUnarySignature, VectorUnary<V::kFloor, Float64, [](double x) { return std::floor(x); }>, kWidensHalves},
    {"Ceil", kUnarySignature, VectorUnary<V::kCeil, Float64, [](double x) { return std::ceil(x); }>, kWidensHalves},
    {"Round", kUnarySignature, VectorUnary<V::kRound, Join<Float64, IndexTypes>, kRound>, kWidensHalves},
    {"Rint", kUnarySignature, VectorUnary<V::kRound, Float64, kRound>, kWidensHalves},
    {"Sqrt", kUnarySignature, VectorLibrary<V::kSqrt, [](auto x) { return std::sqrt(x); }>, kWidensHalves},
    {"Rsqrt", kUnarySignature, VectorLibrary<V::kRsqrt, [](auto x) { return kReciprocal(std::sqrt(x)); }>,
     kWidensHalves},
    {"Exp", kUnarySignature, VectorLibrary<V::kExp, [](auto x) { return std::exp(x); }>, kWidensHalves},
    {"Log", kUnarySignature, VectorLibrary<V::kLog, [](auto x) { return std::log(x); }>, kWidensHalves},
    {"Tanh", kUnarySignature, VectorLibrary<V::kTanh, [](auto x) { return std::tanh(x); }>, kWidensHalves},
    {"Sigmoid", kUnarySignature, WithHalfSteps<kHalfSigmoid, VectorLibrary<V::kSigmoid, kSigmoid>>},
    {"Sin", kUnarySignature, Library<[](auto x) { return std::sin(x); }>, kWidensHalves},
    {"Cos", kUnarySignature, Library<[](auto x) { return std::cos(x); }>, kWidensHalves},
    {"Tan", kUnarySignature, Library<[](auto x) { return std::tan(x); }>, kWidensHalves},
    {"Asin", kUnarySignature, Library<[](auto x) { return std::asin(x); }>, kWidensHalves},
    {"Acos", kUnarySignature, Library<[](auto x) { return std::acos(x); }>, kWidensHalves},
    {"Atan", kUnarySignature, Library<[](auto x) { return std::atan(x); }>, kWidensHalves},
    {"Sinh", kUnarySignature, Library<[](auto x) { return std::sinh(x); }>, kWidensHalves},
    {"Cosh", kUnarySignature, Library<[](auto x) { return std::cosh(x); }>, kWidensHalves},
    {"Asinh", kUnarySignature, Library<[](auto x) { return std::asinh(x); }>, kWidensHalves},
    {"Acosh", kUnarySignature, Library<[](auto x) { return std::acosh(x); }>, kWidensHalves},
    {"Atanh", kUnarySignature, Library<[](auto x) { return std::atanh(x); }>, kWidensHalves},
    {"Expm1", kUnarySignature, VectorLibrary<V::kExpm1, kExpm1>, kWidensHalves},
    {"Log1p", kUnarySignature, VectorLibrary<V::kLog1p, kLog1p>, kWidensHalves},
    {"Erf", kUnarySignature, VectorUnary<V::kErf, Float64, [](double x) { return std::erf(x); }, kLibraryMath>,
     kWidensHalves},
    {"Erfc", kUnarySignature, VectorUnary<V::kErfc, Float64, [](double x) { return std::erfc(x); }, kLibraryMath>,
     kWidensHalves},
    {"IsNan", kPredicate, Unary<FloatTypes, [](auto x) { return std::isnan(x); }>, kWidensHalves},
    {"IsInf", kPredicate, Unary<FloatTypes, [](auto x) { return std::isinf(x); }>, kWidensHalves},
    {"IsFinite", kPredicate, Unary<FloatTypes, [](auto x) { return std::isfinite(x); }>, kWidensHalves},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
