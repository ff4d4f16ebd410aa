// XLA's division of integers, which never fails: dividing by zero sets all bits, and leaves the dividend over.
#include "ops/math/broadcast.h"
#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core::jit {
namespace {

template <class T>
T DividedAsXla(T x, T y, bool floors, bool wants_remainder) {
  if constexpr (std::is_signed_v<T>) {
    // The lowest integer over -1 would trap.
    if (y == -1) return wants_remainder ? 0 : static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(x));
  }
  T quotient = y == 0 ? static_cast<T>(-1) : x / y, remainder = y == 0 ? x : x % y;
  if constexpr (std::is_signed_v<T>) {
    if (floors && remainder != 0 && (x < 0) != (y < 0)) --quotient, remainder += y;
  }
  return wants_remainder ? remainder : quotient;
}

Kernel PrepareTotalDivision(const Attrs& attrs) {
  const bool floors = attrs.op_name().starts_with("_IntegerJitFloor");
  const bool wants_remainder = attrs.op_name().ends_with("Mod");
  return ForTypes<IntegerTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Shape shape = BroadcastShapes(c.Input(0).shape(), c.Input(1).shape());
    const std::span<T> out = c.Output<T>(0, shape);
    if (out.empty()) return;
    const T *x = c.Input(0).Values<T>().data(), *y = c.Input(1).Values<T>().data();
    const BroadcastPlan plan(shape, {&c.Input(0).shape(), &c.Input(1).shape()});
    ShareIfLarge(c.run(), shape.size(), 16, [&](int64_t begin, int64_t end) {
      plan.ForEachElement(begin, end, [&](int64_t i, const int64_t* at) {
        out[i] = DividedAsXla(x[at[0]], y[at[1]], floors, wants_remainder);
      });
    });
  });
}

constexpr std::string_view kDivisionSignature = "x: T, y: T -> z: T";

constexpr OpDef kOps[] = {
    {"_IntegerJitDiv", kDivisionSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitTruncateDiv", kDivisionSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitFloorDiv", kDivisionSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitMod", kDivisionSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitTruncateMod", kDivisionSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitFloorMod", kDivisionSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core::jit
