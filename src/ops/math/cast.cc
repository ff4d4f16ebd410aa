// Changes of dtype, and between complex numbers and their parts.
#include <bit>

#include "base/float8.h"
#include "ops/convert.h"
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

int FractionBits(DType dtype) {
  switch (dtype) {
    case DType::kFloat64:
    case DType::kComplex128:
      return 52;
    case DType::kFloat32:
    case DType::kComplex64:
      return 23;
    case DType::kFloat16:
      return 10;
    case DType::kBFloat16:
      return 7;
    case DType::kFloat8E4M3FN:
      return 3;
    case DType::kFloat8E5M2:
      return 2;
    default:
      return 0;
  }
}

// Clears the lowest bits of each float, so that a narrowing cast has nothing to round.
template <class Float, class Bits>
void ClearLowBits(Tensor& tensor, int count) {
  for (size_t offset = 0; offset < tensor.byte_size(); offset += sizeof(Float)) {
    Float value;
    std::memcpy(&value, tensor.bytes() + offset, sizeof(value));
    if (std::isnan(static_cast<float>(value))) continue;
    value = std::bit_cast<Float>(static_cast<Bits>(std::bit_cast<Bits>(value) >> count << count));
    std::memcpy(tensor.mutable_bytes() + offset, &value, sizeof(value));
  }
}

auto LowBitsClearer(DType dtype) {
  if (dtype == DType::kFloat16) return &ClearLowBits<Float16, uint16_t>;
  if (dtype == DType::kBFloat16) return &ClearLowBits<BFloat16, uint16_t>;
  if (dtype == DType::kFloat8E4M3FN) return &ClearLowBits<Float8E4M3FN, uint8_t>;
  return FractionBits(dtype) == 52 ? &ClearLowBits<double, uint64_t> : &ClearLowBits<float, uint32_t>;
}

Kernel PrepareCast(const Attrs& attrs) {
  const DType from = attrs.Type("SrcT"), to = attrs.Type("DstT");
  if (from == to) return [](KernelContext& c) { c.SetOutput(0, c.TakeInput(0)); };
  RequireCast(from, to);
  const int dropped = FractionBits(from) - FractionBits(to);
  if (!attrs.Bool("Truncate") || dropped <= 0 || FractionBits(to) == 0 || (IsHalf(from) && IsHalf(to))) {
    return [to](KernelContext& c) { ConvertElements(c.Input(0), c.Output(0, to, c.Input(0).shape())); };
  }
  const auto clear = LowBitsClearer(from);
  return [=](KernelContext& c) {
    Tensor truncated = Copy(c.run().workspace, c.Input(0));
    clear(truncated, dropped);
    ConvertElements(truncated, c.Output(0, to, truncated.shape()));
    truncated.Recycle(c.run().workspace);
  };
}

// The loop decides the dtype of the result, so the attribute that declares it has to agree.
ElementLoop RequireResult(const Attrs& attrs, const ElementLoop& loop) {
  if (attrs.Type("Tout") != loop.result)
    throw InvalidArgument("Tout: expected {}, got {}", loop.result, attrs.Type("Tout"));
  return loop;
}

template <auto kPart>
Kernel PreparePart(const Attrs& attrs) {
  return UnaryKernel(RequireResult(
      attrs, VisitType(ComplexTypes(), attrs.Type("T"), []<class T>() { return UnaryLoop<T, decltype(kPart)>(); })));
}

constexpr auto kJoinParts = [](auto real, auto imaginary) { return std::complex(real, imaginary); };

Kernel PrepareComplex(const Attrs& attrs) {
  return BinaryKernel(RequireResult(attrs, VisitType(FloatTypes(), attrs.Type("T"),
                                                     []<class T>() { return BinaryLoop<T, decltype(kJoinParts)>(); })));
}

void CastShape(ShapeContext& c) {
  shapes::Like(c);
  // A narrowing cast could turn any other number into a length, but not a length into another.
  c.Output().lengths = c.Input(0).lengths;
}

constexpr std::string_view kPartSignature = "input: T -> output: Tout; T = complex64, Tout = float32";

constexpr OpDef kOps[] = {
    {"Cast", "x: SrcT -> y: DstT; Truncate = false", PrepareCast, kPure, CastShape},
    {"Complex", "real: T, imag: T -> out: Tout; T = float32, Tout = complex64", PrepareComplex, kPure,
     shapes::Broadcast},
    {"ComplexAbs", "x: T -> y: Tout; T = complex64, Tout = float32", PreparePart<[](auto x) { return std::abs(x); }>,
     kPure, shapes::Broadcast},
    {"Real", kPartSignature, PreparePart<[](auto x) { return x.real(); }>, kPure, shapes::Broadcast},
    {"Imag", kPartSignature, PreparePart<[](auto x) { return x.imag(); }>, kPure, shapes::Broadcast},
    {"Angle", kPartSignature, PreparePart<[](auto x) { return std::arg(x); }>, kPure, shapes::Broadcast},
    {"Conj", "input: T -> output: T; T = complex64", Unary<ComplexTypes, [](auto x) { return std::conj(x); }>, kPure,
     shapes::Broadcast},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
