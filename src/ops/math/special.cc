// Special functions: gamma and its relatives, the inverse error function, Bessel's, and some integrals.
#include <cmath>
#include <numbers>

#include "ops/math/elementwise.h"
#include "ops/math/special_functions.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using namespace special;

constexpr int kCost = 10 * kLibraryMath;

// A function of doubles as one of any float type.
template <auto kFunction>
struct InDouble {
  template <class T, class... Rest>
  T operator()(T first, Rest... rest) const {
    return static_cast<T>(kFunction(first, rest...));
  }
};

template <auto kFunction>
constexpr auto OfOne = Unary<FloatTypes, InDouble<kFunction>{}, kCost>;
template <auto kFunction>
constexpr auto OfTwo = Binary<FloatTypes, InDouble<kFunction>{}, kCost>;

double InverseErf(double x) { return NormalQuantile(0.5 + 0.5 * x) / std::numbers::sqrt2; }

template <int kOrder, bool kScaled>
double BesselI(double x) {
  return ScaledBesselI(kOrder, x) * (kScaled ? 1 : std::exp(std::abs(x)));
}
template <int kOrder, bool kScaled>
double BesselK(double x) {
  return ScaledBesselK(kOrder, x) * (kScaled ? 1 : std::exp(-x));
}
template <int kOrder>
double BesselJ(double x) {
  return jn(kOrder, x);
}
template <int kOrder>
double BesselY(double x) {
  return yn(kOrder, std::max(x, 0.0));  // TensorFlow's is infinite below 0 too.
}

// Arguments that are not scalars have one shape.
Kernel PrepareBetainc(const Attrs& attrs) {
  const ElementLoop loop = VisitType(FloatTypes(), attrs.Type("T"),
                                     []<class T>() { return TernaryLoop<T, InDouble<IncompleteBeta>>(kCost); });
  return [loop](KernelContext& c) {
    const Tensor &a = c.Input(0), &b = c.Input(1), &x = c.Input(2);
    const Tensor& widest = a.rank() > 0 ? a : b.rank() > 0 ? b : x;
    if (b.rank() > 0) RequireSameShape(widest, b);
    if (x.rank() > 0) RequireSameShape(widest, x);
    ComputeBroadcast(c, loop, widest.shape(), {&a.shape(), &b.shape(), &x.shape()});
  };
}

constexpr OpDef kOps[] = {
    {"Lgamma", kUnarySignature, OfOne<LogGamma>, kWidensHalves, shapes::Broadcast},
    {"Digamma", kUnarySignature, OfOne<Digamma>, kWidensHalves, shapes::Broadcast},
    {"Polygamma", "a: T, x: T -> z: T", OfTwo<Polygamma>, kPure, shapes::Broadcast},
    {"Zeta", "x: T, q: T -> z: T", OfTwo<HurwitzZeta>, kPure, shapes::Broadcast},
    {"Igamma", "a: T, x: T -> z: T", OfTwo<LowerGamma>, kWidensHalves, shapes::Broadcast},
    {"Igammac", "a: T, x: T -> z: T", OfTwo<UpperGamma>, kWidensHalves, shapes::Broadcast},
    {"Betainc", "a: T, b: T, x: T -> z: T", PrepareBetainc, kPure, shapes::Broadcast},
    {"Dawsn", kUnarySignature, OfOne<Dawson>, kWidensHalves, shapes::Broadcast},
    {"Expint", kUnarySignature, OfOne<ExponentialIntegral>, kWidensHalves, shapes::Broadcast},
    {"Spence", kUnarySignature, OfOne<Spence>, kWidensHalves, shapes::Broadcast},
    {"FresnelCos", kUnarySignature, OfOne<FresnelCos>, kWidensHalves, shapes::Broadcast},
    {"FresnelSin", kUnarySignature, OfOne<FresnelSin>, kWidensHalves, shapes::Broadcast},
    {"Ndtri", kUnarySignature, OfOne<NormalQuantile>, kWidensHalves, shapes::Broadcast},
    {"Erfinv", kUnarySignature, OfOne<InverseErf>, kWidensHalves, shapes::Broadcast},
    {"BesselI0", kUnarySignature, OfOne<BesselI<0, false>>, kWidensHalves, shapes::Broadcast},
    {"BesselI0e", kUnarySignature, OfOne<BesselI<0, true>>, kWidensHalves, shapes::Broadcast},
    {"BesselI1", kUnarySignature, OfOne<BesselI<1, false>>, kWidensHalves, shapes::Broadcast},
    {"BesselI1e", kUnarySignature, OfOne<BesselI<1, true>>, kWidensHalves, shapes::Broadcast},
    {"BesselK0", kUnarySignature, OfOne<BesselK<0, false>>, kWidensHalves, shapes::Broadcast},
    {"BesselK0e", kUnarySignature, OfOne<BesselK<0, true>>, kWidensHalves, shapes::Broadcast},
    {"BesselK1", kUnarySignature, OfOne<BesselK<1, false>>, kWidensHalves, shapes::Broadcast},
    {"BesselK1e", kUnarySignature, OfOne<BesselK<1, true>>, kWidensHalves, shapes::Broadcast},
    {"BesselJ0", kUnarySignature, OfOne<BesselJ<0>>, kWidensHalves, shapes::Broadcast},
    {"BesselJ1", kUnarySignature, OfOne<BesselJ<1>>, kWidensHalves, shapes::Broadcast},
    {"BesselY0", kUnarySignature, OfOne<BesselY<0>>, kWidensHalves, shapes::Broadcast},
    {"BesselY1", kUnarySignature, OfOne<BesselY<1>>, kWidensHalves, shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
