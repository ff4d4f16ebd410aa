// Comparisons and logic.
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

template <bool kWanted>
constexpr auto kEquality = []<class T>(const T& x, const T& y) {
  if constexpr (std::is_same_v<T, String>) {
    return (x.view() == y.view()) == kWanted;
  } else {
    return (x == y) == kWanted;
  }
};

template <bool kWanted>
Kernel PrepareEquality(const Attrs& attrs) {
  const ElementLoop loop = VisitType(Join<NumberTypes, Types<bool, String>>(), attrs.Type("T"),
                                     []<class T>() { return BinaryLoop<T, decltype(kEquality<kWanted>)>(); });
  if (attrs.Bool("incompatible_shape_error")) return BinaryKernel(loop);
  return [loop](KernelContext& c) {
    if (TryBroadcastShapes(c.Input(0).shape(), c.Input(1).shape())) return ComputeBinary(c, loop);
    c.Output<bool>(0, Shape())[0] = !kWanted;
  };
}

Kernel PrepareApproximateEqual(const Attrs& attrs) {
  constexpr auto kIsNear = []<class T>(T x, T y, float tolerance) { return std::abs(x - y) <= tolerance; };
  const ElementLoop loop = VisitType(FloatTypes(), attrs.Type("T"), [&]<class T>() {
    return BinaryLoop<T, decltype(kIsNear)>(kCheap, attrs.Float("tolerance"));
  });
  return [loop](KernelContext& c) {
    RequireSameShape(c.Input(0), c.Input(1));
    ComputeBinary(c, loop);
  };
}

template <class Function>
Kernel PrepareLogic(const Attrs&) {
  return BinaryKernel(BinaryLoop<bool, Function>());
}

constexpr auto kLess = [](auto x, auto y) { return x < y; };
constexpr auto kLessEqual = [](auto x, auto y) { return x <= y; };
constexpr auto kGreater = [](auto x, auto y) { return x > y; };
constexpr auto kGreaterEqual = [](auto x, auto y) { return x >= y; };
constexpr auto kAnd = [](bool x, bool y) -> bool { return x & y; };
constexpr auto kOr = [](bool x, bool y) -> bool { return x | y; };
constexpr auto kNot = [](bool x) { return !x; };

constexpr std::string_view kEqualitySignature = "x: T, y: T -> z: bool; incompatible_shape_error = true";
constexpr std::string_view kOrderSignature = "x: T, y: T -> z: bool";

constexpr OpDef kOps[] = {
    {"Equal", kEqualitySignature, PrepareEquality<true>, kWidens, shapes::Broadcast},
    {"NotEqual", kEqualitySignature, PrepareEquality<false>, kWidens, shapes::Broadcast},
    {"Less", kOrderSignature, Binary<RealTypes, kLess>, kWidens, shapes::Broadcast},
    {"LessEqual", kOrderSignature, Binary<RealTypes, kLessEqual>, kWidens, shapes::Broadcast},
    {"Greater", kOrderSignature, Binary<RealTypes, kGreater>, kWidens, shapes::Broadcast},
    {"GreaterEqual", kOrderSignature, Binary<RealTypes, kGreaterEqual>, kWidens, shapes::Broadcast},
    {"ApproximateEqual", "x: T, y: T -> z: bool; tolerance = 1e-05", PrepareApproximateEqual, kWidensHalves,
     shapes::Broadcast},
    {"LogicalAnd", "x: bool, y: bool -> z: bool", PrepareLogic<decltype(kAnd)>, kPure, shapes::Broadcast},
    {"LogicalOr", "x: bool, y: bool -> z: bool", PrepareLogic<decltype(kOr)>, kPure, shapes::Broadcast},
    {"LogicalNot", "x: bool -> y: bool", [](const Attrs&) { return UnaryKernel(UnaryLoop<bool, decltype(kNot)>()); },
     kPure, shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
