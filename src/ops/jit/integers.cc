// XLA's arithmetic on integers, which never fails, and answers for any operands.
#include "ops/math/broadcast.h"
#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core::jit {
namespace {

template <class T, class Combine>
void CombineElements(KernelContext& c, Combine combine) {
  const Shape shape = BroadcastShapes(c.Input(0).shape(), c.Input(1).shape());
  const std::span<T> out = c.Output<T>(0, shape);
  if (out.empty()) return;
  const T *x = c.Input(0).Values<T>().data(), *y = c.Input(1).Values<T>().data();
  const BroadcastPlan plan(shape, {&c.Input(0).shape(), &c.Input(1).shape()});
  ShareIfLarge(c.run(), shape.size(), 16, [&](int64_t begin, int64_t end) {
    plan.ForEachElement(begin, end, [&](int64_t i, const int64_t* at) { out[i] = combine(x[at[0]], y[at[1]]); });
  });
}

// Dividing by zero sets all bits, and leaves the dividend over.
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
    CombineElements<T>(c, [=](T x, T y) { return DividedAsXla(x, y, floors, wants_remainder); });
  });
}

// A count that is negative, or as large as the width, shifts every bit out.
template <class T>
T ShiftedAsXla(T x, T count, bool is_left) {
  using Bits = std::make_unsigned_t<T>;
  if (static_cast<Bits>(count) >= 8 * sizeof(T)) return !is_left && std::cmp_less(x, 0) ? static_cast<T>(-1) : 0;
  return is_left ? static_cast<T>(static_cast<Bits>(x) << count) : static_cast<T>(x >> count);
}

Kernel PrepareTotalShift(const Attrs& attrs) {
  using AllWidths = Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
  return ForTypes<AllWidths>(attrs.Type("T"),
                             [is_left = attrs.op_name().ends_with("LeftShift")]<class T>(KernelContext& c) {
                               CombineElements<T>(c, [=](T x, T count) { return ShiftedAsXla(x, count, is_left); });
                             });
}

constexpr std::string_view kIntegersSignature = "x: T, y: T -> z: T";

constexpr OpDef kOps[] = {
    {"_IntegerJitDiv", kIntegersSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitTruncateDiv", kIntegersSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitFloorDiv", kIntegersSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitMod", kIntegersSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitTruncateMod", kIntegersSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitFloorMod", kIntegersSignature, PrepareTotalDivision, kWidensSmallIntegers, shapes::Broadcast},
    {"_IntegerJitLeftShift", kIntegersSignature, PrepareTotalShift, kPure, shapes::Broadcast},
    {"_IntegerJitRightShift", kIntegersSignature, PrepareTotalShift, kPure, shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core::jit
