// Arithmetic on two tensors.
#include "ops/array/variant_arithmetic.h"
#include "ops/control/variant_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"
#include "ops/math/work.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using V = simd::Binary;

template <class T>
struct Division {
  T quotient;
  T remainder;
};

// Rounds towards zero.
template <class T>
Division<T> DivideIntegers(T x, T y) {
  if (y == 0) throw InvalidArgument("integer division by zero");
  // The lowest integer divided by -1 overflows, and traps on x86.
  if (std::is_signed_v<T> && y == static_cast<T>(-1)) return {WrappingSubtract(T{0}, x), 0};
  return {x / y, x % y};
}

// Whether a division that rounded towards zero rounded up.
template <class T>
bool RoundedUp(T remainder, T divisor) {
  if constexpr (std::is_unsigned_v<T>) {
    return false;
  } else {
    return remainder != 0 && (remainder < 0) != (divisor < 0);
  }
}

constexpr auto kDivide = []<class T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    return DivideIntegers(x, y).quotient;
  } else {
    return x / y;
  }
};

constexpr auto kTruncateDivide = []<class T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    return DivideIntegers(x, y).quotient;
  } else {
    return std::trunc(x / y);
  }
};

constexpr auto kFloorDivide = []<class T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    const Division<T> division = DivideIntegers(x, y);
    return division.quotient - RoundedUp(division.remainder, y);
  } else {
    return std::floor(x / y);
  }
};

constexpr auto kRemainder = []<class T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    return DivideIntegers(x, y).remainder;
  } else {
    return std::fmod(x, y);
  }
};

constexpr auto kFloorRemainder = []<class T>(T x, T y) -> T {
  const T remainder = kRemainder(x, y);
  return RoundedUp(remainder, y) ? remainder + y : remainder;
};

constexpr auto kPower = []<class T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    if (y < 0) throw InvalidArgument("y: expected no negative power of an integer, got {}", y);
    T result = 1;
    for (; y > 0; y /= 2, x = kMultiply(x, x)) {
      if (y % 2 != 0) result = kMultiply(result, x);
    }
    return result;
  } else {
    return y == T{0} ? T{1} : std::pow(x, y);
  }
};

constexpr auto kSubtract = []<class T>(T x, T y) { return WrappingSubtract(x, y); };
constexpr auto kSquaredDifference = []<class T>(T x, T y) {
  return kMultiply(Conjugate(kSubtract(x, y)), kSubtract(x, y));
};
constexpr auto kMultiplyNoNan = []<class T>(T x, T y) { return y == T{0} ? T{0} : x * y; };
constexpr auto kDivideNoNan = []<class T>(T x, T y) { return y == T{0} ? T{0} : x / y; };
constexpr auto kXdivy = []<class T>(T x, T y) { return x == T{0} ? T{0} : x / y; };
constexpr auto kXlogy = []<class T>(T x, T y) { return x == T{0} ? T{0} : x * std::log(y); };
constexpr auto kXlog1py = []<class T>(T x, T y) -> T {
  if constexpr (kIsComplex<T>) {
    return kXlogy(x, y + T{1});
  } else {
    return x == 0 ? 0 : x * std::log1p(y);
  }
};

void ConcatenateStrings(KernelContext& c) {
  const Tensor &x = c.Input(0), &y = c.Input(1);
  Tensor& z = c.Output(0, DType::kString, BroadcastShapes(x.shape(), y.shape()));
  if (z.size() == 0) return;
  BroadcastPlan(z.shape(), {&x.shape(), &y.shape()}).ForEachElement(0, z.size(), [&](int64_t i, const int64_t* from) {
    CheckDeadline();
    const std::string_view head = x.Values<String>()[from[0]], tail = y.Values<String>()[from[1]];
    char* text = z.ResizeString(i, head.size() + tail.size());
    std::copy(tail.begin(), tail.end(), std::copy(head.begin(), head.end(), text));
  });
}

Kernel PrepareAdd(const Attrs& attrs) {
  if (attrs.Type("T") == DType::kString) return Plain<ConcatenateStrings>(attrs);
  return VectorBinary<V::kAdd, OtherNumberTypes, kAdd>(attrs);
}

// Squares and cubes, as in variances and GELU, are worth keeping from the C library.
Kernel PreparePow(const Attrs& attrs) {
  if (attrs.Type("T") != DType::kFloat32)
    return Binary<Join<OtherInexactTypes, IndexTypes>, kPower, kLibraryMath>(attrs);
  return [general = BinaryLoop<float, decltype(kPower)>(kLibraryMath), square = UnaryKernel(simd::Unary::kSquare),
          cube = UnaryKernel(simd::Unary::kCube)](KernelContext& c) {
    const Tensor& y = c.Input(1);
    if (y.size() == 1 && y.rank() <= c.Input(0).rank()) {
      if (y.Values<float>()[0] == 2) return square(c);
      if (y.Values<float>()[0] == 3) return cube(c);
    }
    ComputeBinary(c, general);
  };
}

void AddVariants(KernelContext& c) {
  if (c.input_count() == 0) throw InvalidArgument("inputs: expected at least one");
  Tensor sum = c.TakeInput(0);
  for (int i = 1; i < c.input_count(); ++i) sum = AddValues(c.run().workspace, sum, c.Input(i));
  c.SetOutput(0, std::move(sum));
}

Kernel PrepareAddN(const Attrs& attrs) {
  if (attrs.Type("T") == DType::kVariant) return Plain<AddVariants>(attrs);
  attrs.IntAtLeast("N", 1);
  if (attrs.Type("T") == DType::kVariant) return Plain<ComputeAddVariants>(attrs);
  const ElementLoop add =
      attrs.Type("T") == DType::kFloat32
          ? VectorLoop<V::kAdd>()
          : VisitType(OtherNumberTypes(), attrs.Type("T"), []<class T>() { return BinaryLoop<T, decltype(kAdd)>(); });
  return [add](KernelContext& c) {
    const Tensor& first = c.Input(0);
    for (int i = 1; i < c.input_count(); ++i) RequireSameShape(first, c.Input(i));
    if (c.input_count() == 1) {
      c.SetOutput(0, c.TakeInput(0));
      return;
    }
    std::byte* sum = c.OutputOver(0, add.result, first.shape(), 0).mutable_bytes();
    ShareIfLarge(c.run(), first.size(), c.input_count(), [&](int64_t begin, int64_t end) {
      const BroadcastBlock block{begin, 1, end - begin, {{begin, 0, 1}, {begin, 0, 1}}};
      for (int i = 1; i < c.input_count(); ++i)
        add.run({{i == 1 ? first.bytes() : sum, c.Input(i).bytes()}, sum}, block);
    });
  };
}

constexpr OpDef kOps[] = {
    {"Add", kBinarySignature, PrepareAdd, kWidens, shapes::Broadcast},
    {"AddV2", kBinarySignature, PrepareAdd, kWidens, shapes::Broadcast},
    {"AddN", "inputs: N * T -> sum: T", PrepareAddN, kWidens, shapes::Like<0>},
    {"AccumulateNV2", "inputs: N * T -> sum: T; shape", PrepareAddN, kWidens, shapes::Like<0>},
    {"Sub", kBinarySignature, VectorBinary<V::kSubtract, OtherNumberTypes, kSubtract>, kWidens, shapes::Broadcast},
    {"Mul", kBinarySignature, VectorBinary<V::kMultiply, OtherNumberTypes, kMultiply>, kWidens, shapes::Broadcast},
    {"MulNoNan", kBinarySignature, VectorBinary<V::kMultiplyNoNan, OtherInexactTypes, kMultiplyNoNan>, kWidensHalves,
     shapes::Broadcast},
    {"Div", kBinarySignature, VectorBinary<V::kDivide, OtherNumberTypes, kDivide>, kWidens, shapes::Broadcast},
    {"RealDiv", kBinarySignature, VectorBinary<V::kDivide, OtherNumberTypes, kDivide>, kWidens, shapes::Broadcast},
    {"DivNoNan", kBinarySignature, VectorBinary<V::kDivideNoNan, OtherInexactTypes, kDivideNoNan>, kWidensHalves,
     shapes::Broadcast},
    {"TruncateDiv", kBinarySignature, Binary<RealTypes, kTruncateDivide>, kWidens, shapes::Broadcast},
    {"FloorDiv", kBinarySignature, Binary<RealTypes, kFloorDivide>, kWidens, shapes::Broadcast},
    {"Mod", kBinarySignature, Binary<SignedTypes, kRemainder>, kWidens, shapes::Broadcast},
    {"TruncateMod", kBinarySignature, Binary<SignedTypes, kRemainder>, kWidens, shapes::Broadcast},
    {"FloorMod", kBinarySignature, Binary<RealTypes, kFloorRemainder>, kWidens, shapes::Broadcast},
    {"Pow", kBinarySignature, PreparePow, kWidens, shapes::Broadcast},
    {"Maximum", kBinarySignature, VectorBinary<V::kMaximum, OtherRealTypes, kMaximum>, kWidens, shapes::Broadcast},
    {"Minimum", kBinarySignature, VectorBinary<V::kMinimum, OtherRealTypes, kMinimum>, kWidens, shapes::Broadcast},
    {"SquaredDifference", kBinarySignature,
     VectorBinary<V::kSquaredDifference, Join<OtherInexactTypes, IndexTypes>, kSquaredDifference>, kWidensHalves,
     shapes::Broadcast},
    {"Xdivy", kBinarySignature, Binary<InexactTypes, kXdivy>, kWidensHalves, shapes::Broadcast},
    {"Xlogy", kBinarySignature, Binary<InexactTypes, kXlogy, kLibraryMath>, kWidensHalves, shapes::Broadcast},
    {"Xlog1py", kBinarySignature, Binary<InexactTypes, kXlog1py, kLibraryMath>, kWidensHalves, shapes::Broadcast},
    {"Atan2", "y: T, x: T -> z: T", Binary<FloatTypes, [](auto y, auto x) { return std::atan2(y, x); }, kLibraryMath>,
     kWidensHalves, shapes::Broadcast},
    {"NextAfter", "x1: T, x2: T -> output: T; T = float32",
     Binary<FloatTypes, [](auto from, auto to) { return std::nextafter(from, to); }>, kPure, shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
