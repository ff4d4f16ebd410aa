// Operations on the bits of integers.
#include <bit>

#include "ops/math/elementwise.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// For ops whose answer depends on the width, which widening would change.
using AllIntegerTypes = Join<IntegerTypes, Types<int8_t, uint8_t, int16_t, uint16_t>>;

// TensorFlow clamps a shift to the width, instead of leaving it undefined.
template <class T>
int ClampShift(T shift) {
  return static_cast<int>(std::clamp<T>(shift, 0, 8 * sizeof(T) - 1));
}

constexpr auto kShiftLeft = []<class T>(T x, T y) { return static_cast<T>(static_cast<uint64_t>(x) << ClampShift(y)); };
constexpr auto kShiftRight = []<class T>(T x, T y) { return static_cast<T>(x >> ClampShift(y)); };
constexpr auto kCountBits = []<class T>(T x) {
  return static_cast<uint8_t>(std::popcount(static_cast<std::make_unsigned_t<T>>(x)));
};

constexpr OpDef kOps[] = {
    {"BitwiseAnd", kBinarySignature, Binary<IntegerTypes, [](auto x, auto y) { return x & y; }>, kWidensSmallIntegers,
     shapes::Broadcast},
    {"BitwiseOr", kBinarySignature, Binary<IntegerTypes, [](auto x, auto y) { return x | y; }>, kWidensSmallIntegers,
     shapes::Broadcast},
    {"BitwiseXor", kBinarySignature, Binary<IntegerTypes, [](auto x, auto y) { return x ^ y; }>, kWidensSmallIntegers,
     shapes::Broadcast},
    {"Invert", kUnarySignature, Unary<IntegerTypes, [](auto x) { return ~x; }>, kWidensSmallIntegers,
     shapes::Broadcast},
    {"LeftShift", kBinarySignature, Binary<AllIntegerTypes, kShiftLeft>, kPure, shapes::Broadcast},
    {"RightShift", kBinarySignature, Binary<AllIntegerTypes, kShiftRight>, kPure, shapes::Broadcast},
    {"PopulationCount", "x: T -> y: uint8", Unary<AllIntegerTypes, kCountBits>, kPure, shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
