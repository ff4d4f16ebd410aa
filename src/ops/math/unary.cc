// Elementary functions of one tensor.
#include "ops/math/elementwise.h"
#include "ops/math/half_steps.h"
#include "ops/math/scalar.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using Vectorised = simd::Unary;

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
template <Vectorised kVector, auto kFunction>
constexpr auto VectorLibrary = VectorUnary<kVector, OtherInexactTypes, kFunction, kLibraryMath>;

constexpr std::string_view kPredicate = "x: T -> y: bool";

constexpr OpDef kOps[] = {
    {"Abs", kUnarySignature, VectorUnary<Vectorised::kAbs, Join<Float64, IndexTypes>, kAbs>, kWidens, shapes::Like<0>},
    {"Neg", kUnarySignature, VectorUnary<Vectorised::kNegate, OtherNumberTypes, kNegate>, kWidens, shapes::Like<0>},
    {"Sign", kUnarySignature, VectorUnary<Vectorised::kSign, Join<OtherInexactTypes, IndexTypes>, kSign>, kWidens,
     shapes::Like<0>},
    {"Square", kUnarySignature,
     VectorUnary<Vectorised::kSquare, OtherNumberTypes, [](auto x) { return kMultiply(x, x); }>, kWidens,
     shapes::Like<0>},
    {"Reciprocal", kUnarySignature, VectorUnary<Vectorised::kReciprocal, OtherInexactTypes, kReciprocal>, kWidensHalves,
     shapes::Like<0>},
    {"Inv", kUnarySignature, VectorUnary<Vectorised::kReciprocal, OtherInexactTypes, kReciprocal>, kWidensHalves,
     shapes::Like<0>},
    {"Floor", kUnarySignature, VectorUnary<Vectorised::kFloor, Float64, [](double x) { return std::floor(x); }>,
     kWidensHalves, shapes::Like<0>},
    {"Ceil", kUnarySignature, VectorUnary<Vectorised::kCeil, Float64, [](double x) { return std::ceil(x); }>,
     kWidensHalves, shapes::Like<0>},
    {"Round", kUnarySignature, VectorUnary<Vectorised::kRound, Join<Float64, IndexTypes>, kRound>, kWidensHalves,
     shapes::Like<0>},
    {"Rint", kUnarySignature, VectorUnary<Vectorised::kRound, Float64, kRound>, kWidensHalves, shapes::Like<0>},
    {"Sqrt", kUnarySignature, VectorLibrary<Vectorised::kSqrt, [](auto x) { return std::sqrt(x); }>, kWidensHalves,
     shapes::Like<0>},
    {"Rsqrt", kUnarySignature, VectorLibrary<Vectorised::kRsqrt, [](auto x) { return kReciprocal(std::sqrt(x)); }>,
     kWidensHalves, shapes::Like<0>},
    {"Exp", kUnarySignature, VectorLibrary<Vectorised::kExp, [](auto x) { return std::exp(x); }>, kWidensHalves,
     shapes::Like<0>},
    {"Log", kUnarySignature, VectorLibrary<Vectorised::kLog, [](auto x) { return std::log(x); }>, kWidensHalves,
     shapes::Like<0>},
    {"Tanh", kUnarySignature, VectorLibrary<Vectorised::kTanh, [](auto x) { return std::tanh(x); }>, kWidensHalves,
     shapes::Like<0>},
    {"Sigmoid", kUnarySignature, WithHalfSteps<kHalfSigmoid, VectorLibrary<Vectorised::kSigmoid, kSigmoid>>, kPure,
     shapes::Like<0>},
    {"Sin", kUnarySignature, Library<[](auto x) { return std::sin(x); }>, kWidensHalves, shapes::Like<0>},
    {"Cos", kUnarySignature, Library<[](auto x) { return std::cos(x); }>, kWidensHalves, shapes::Like<0>},
    {"Tan", kUnarySignature, Library<[](auto x) { return std::tan(x); }>, kWidensHalves, shapes::Like<0>},
    {"Asin", kUnarySignature, Library<[](auto x) { return std::asin(x); }>, kWidensHalves, shapes::Like<0>},
    {"Acos", kUnarySignature, Library<[](auto x) { return std::acos(x); }>, kWidensHalves, shapes::Like<0>},
    {"Atan", kUnarySignature, Library<[](auto x) { return std::atan(x); }>, kWidensHalves, shapes::Like<0>},
    {"Sinh", kUnarySignature, Library<[](auto x) { return std::sinh(x); }>, kWidensHalves, shapes::Like<0>},
    {"Cosh", kUnarySignature, Library<[](auto x) { return std::cosh(x); }>, kWidensHalves, shapes::Like<0>},
    {"Asinh", kUnarySignature, Library<[](auto x) { return std::asinh(x); }>, kWidensHalves, shapes::Like<0>},
    {"Acosh", kUnarySignature, Library<[](auto x) { return std::acosh(x); }>, kWidensHalves, shapes::Like<0>},
    {"Atanh", kUnarySignature, Library<[](auto x) { return std::atanh(x); }>, kWidensHalves, shapes::Like<0>},
    {"Expm1", kUnarySignature, VectorLibrary<Vectorised::kExpm1, kExpm1>, kWidensHalves, shapes::Like<0>},
    {"Log1p", kUnarySignature, VectorLibrary<Vectorised::kLog1p, kLog1p>, kWidensHalves, shapes::Like<0>},
    {"Erf", kUnarySignature, VectorUnary<Vectorised::kErf, Float64, [](double x) { return std::erf(x); }, kLibraryMath>,
     kWidensHalves, shapes::Like<0>},
    {"Erfc", kUnarySignature,
     VectorUnary<Vectorised::kErfc, Float64, [](double x) { return std::erfc(x); }, kLibraryMath>, kWidensHalves,
     shapes::Like<0>},
    {"IsNan", kPredicate, Unary<FloatTypes, [](auto x) { return std::isnan(x); }>, kWidensHalves, shapes::Like<0>},
    {"IsInf", kPredicate, Unary<FloatTypes, [](auto x) { return std::isinf(x); }>, kWidensHalves, shapes::Like<0>},
    {"IsFinite", kPredicate, Unary<FloatTypes, [](auto x) { return std::isfinite(x); }>, kWidensHalves,
     shapes::Like<0>},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
