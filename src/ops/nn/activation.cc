// Activation functions and their gradients.
#include "ops/math/elementwise.h"
#include "ops/math/half_steps.h"
#include "ops/math/scalar.h"
#include "ops/math/work.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using V = simd::Unary;

constexpr auto kRelu = []<class T>(T x) { return std::max<T>(x, 0); };
constexpr auto kRelu6 = []<class T>(T x) { return std::min<T>(kRelu(x), 6); };
constexpr auto kLeakyRelu = [](double x, float alpha) { return x > 0 ? x : x * alpha; };
constexpr auto kElu = [](double x) { return x < 0 ? std::expm1(x) : x; };
constexpr auto kSelu = [](double x) { return simd::kSeluScale * (x < 0 ? simd::kSeluAlpha * std::expm1(x) : x); };
constexpr auto kSoftplus = [](double x) { return kRelu(x) + std::log1p(std::exp(-std::abs(x))); };
constexpr auto kSoftsign = [](double x) { return x / (std::abs(x) + 1); };

constexpr auto kHalfLeakyRelu = []<class R>(R x, float alpha) { return x.value > 0 ? x : x * alpha; };
constexpr auto kHalfElu = []<class R>(R x) { return x.value < 0 ? R(std::exp(x.value)) - 1 : x; };
constexpr auto kHalfSelu = []<class R>(R x) {
  return kHalfElu(x) * static_cast<float>(x.value < 0 ? simd::kSeluScale * simd::kSeluAlpha : simd::kSeluScale);
};
constexpr auto kHalfSoftplus = []<class H>(Rounded<H> x) -> Rounded<H> {
  constexpr float kEpsilon = std::is_same_v<H, Float16> ? 0x1p-13F : 0x1p-7F;  // As TensorFlow has them.
  const Rounded<H> threshold = Rounded<H>(std::log(kEpsilon)) + 2, power = std::exp(x.value);
  if (x.value > -threshold.value) return x;
  return x.value < threshold.value ? power : std::log1p(power.value);
};
constexpr auto kHalfSoftsign = []<class R>(R x) { return x / (R(std::abs(x.value)) + 1); };

// Gradients of activations take the gradient first, then the activation's input x or its output y.
constexpr auto kReluGrad = []<class T>(T g, T x) { return g * static_cast<T>(x > 0); };
constexpr auto kRelu6Grad = []<class T>(T g, T x) { return g * static_cast<T>(x > 0 && x < 6); };
constexpr auto kLeakyReluGrad = []<class T>(T g, T x, float alpha) { return x > 0 ? g : g * alpha; };
constexpr auto kEluGrad = []<class T>(T g, T y) { return y < 0 ? g * (y + 1) : g; };
constexpr auto kSeluGrad = []<class T>(T g, T y) {
  return g * static_cast<T>(y < 0 ? y + simd::kSeluScale * simd::kSeluAlpha : simd::kSeluScale);
};
constexpr auto kSoftplusGrad = []<class T>(T g, T x) { return g / (std::exp(-x) + 1); };
constexpr auto kSoftsignGrad = []<class T>(T g, T x) { return g / ((std::abs(x) + 1) * (std::abs(x) + 1)); };

// Those of plain functions take the output first.
constexpr auto kTanhGrad = []<class T>(T y, T g) { return g * (T{1} - y * y); };
constexpr auto kSigmoidGrad = []<class T>(T y, T g) { return g * y * (T{1} - y); };
constexpr auto kSqrtGrad = []<class T>(T y, T g) { return T{0.5} * g / Conjugate(y); };
constexpr auto kRsqrtGrad = []<class T>(T y, T g) { return T{-0.5} * (g * Conjugate(y)) * Conjugate(y * y); };
constexpr auto kReciprocalGrad = []<class T>(T y, T g) { return -g * Conjugate(y * y); };

template <class List, auto kFunction>
Kernel Gradient(const Attrs& attrs) {
  const float alpha = attrs.Has("alpha") ? attrs.Float("alpha") : 0;
  const ElementLoop loop = VisitType(List(), attrs.Type("T"),
                                     [=]<class T>() { return BinaryLoop<T, decltype(kFunction)>(kVectorMath, alpha); });
  return [loop](KernelContext& c) {
    RequireSameShape(c.Input(0), c.Input(1));
    ComputeBinary(c, loop);
  };
}

template <V kFunction>
void MapFloats(KernelContext& c) {
  const float* x = c.Input(0).Values<float>().data();
  const std::span<float> y = c.OutputOver(0, DType::kFloat32, Shape(c.Input(0).shape()), 0).MutableValues<float>();
  ShareIfLarge(c.run(), std::ssize(y), 4,
               [&](int64_t begin, int64_t end) { simd::Map(kFunction, x + begin, y.data() + begin, end - begin); });
}

constexpr std::string_view kActivation = "features: T -> activations: T";
constexpr std::string_view kByInput = "gradients: T, features: T -> backprops: T";
constexpr std::string_view kByOutput = "gradients: T, outputs: T -> backprops: T";
constexpr std::string_view kOfFunction = "y: T, dy: T -> z: T";

constexpr OpDef kOps[] = {
    {"Relu", kActivation, VectorUnary<V::kRelu, OtherRealTypes, kRelu>, kWidens, shapes::Like<0>},
    {"Relu6", kActivation, VectorUnary<V::kRelu6, OtherRealTypes, kRelu6>, kWidens, shapes::Like<0>},
    {"LeakyRelu", "features: T -> activations: T; alpha = 0.2, T = float32",
     WithHalfSteps<kHalfLeakyRelu, VectorUnary<V::kLeakyRelu, Float64, kLeakyRelu>>, kPure, shapes::Like<0>},
    {"Elu", kActivation, WithHalfSteps<kHalfElu, VectorUnary<V::kElu, Float64, kElu, kLibraryMath>>, kPure,
     shapes::Like<0>},
    {"Selu", kActivation, WithHalfSteps<kHalfSelu, VectorUnary<V::kSelu, Float64, kSelu, kLibraryMath>>, kPure,
     shapes::Like<0>},
    {"Softplus", kActivation, WithHalfSteps<kHalfSoftplus, VectorUnary<V::kSoftplus, Float64, kSoftplus, kLibraryMath>>,
     kPure, shapes::Like<0>},
    {"Softsign", kActivation, WithHalfSteps<kHalfSoftsign, VectorUnary<V::kSoftsign, Float64, kSoftsign>>, kPure,
     shapes::Like<0>},
    {"_Gelu", "features: float32 -> activations: float32", Plain<MapFloats<V::kGelu>>},
    {"_RoundToFloat16", "x: float32 -> y: float32", Plain<MapFloats<V::kRoundToFloat16>>},
    {"_RoundToBFloat16", "x: float32 -> y: float32", Plain<MapFloats<V::kRoundToBFloat16>>},
    {"_Float16Sigmoid", "x: float32 -> y: float32", Plain<MapFloats<V::kFloat16Sigmoid>>},
    {"_BFloat16Sigmoid", "x: float32 -> y: float32", Plain<MapFloats<V::kBFloat16Sigmoid>>},
    {"ReluGrad", kByInput, Gradient<RealTypes, kReluGrad>, kWidens, shapes::Like<0>},
    {"Relu6Grad", kByInput, Gradient<RealTypes, kRelu6Grad>, kWidens, shapes::Like<0>},
    {"LeakyReluGrad", "gradients: T, features: T -> backprops: T; alpha = 0.2, T = float32",
     Gradient<FloatTypes, kLeakyReluGrad>, kWidensHalves, shapes::Like<0>},
    {"EluGrad", kByOutput, Gradient<FloatTypes, kEluGrad>, kWidensHalves, shapes::Like<0>},
    {"SeluGrad", kByOutput, Gradient<FloatTypes, kSeluGrad>, kWidensHalves, shapes::Like<0>},
    {"SoftplusGrad", kByInput, Gradient<FloatTypes, kSoftplusGrad>, kWidensHalves, shapes::Like<0>},
    {"SoftsignGrad", kByInput, Gradient<FloatTypes, kSoftsignGrad>, kWidensHalves, shapes::Like<0>},
    {"TanhGrad", kOfFunction, Gradient<InexactTypes, kTanhGrad>, kWidensHalves, shapes::Like<0>},
    {"SigmoidGrad", kOfFunction, Gradient<InexactTypes, kSigmoidGrad>, kWidensHalves, shapes::Like<0>},
    {"SqrtGrad", kOfFunction, Gradient<InexactTypes, kSqrtGrad>, kWidensHalves, shapes::Like<0>},
    {"RsqrtGrad", kOfFunction, Gradient<InexactTypes, kRsqrtGrad>, kWidensHalves, shapes::Like<0>},
    {"ReciprocalGrad", kOfFunction, Gradient<InexactTypes, kReciprocalGrad>, kWidensHalves, shapes::Like<0>},
    {"InvGrad", kOfFunction, Gradient<InexactTypes, kReciprocalGrad>, kWidensHalves, shapes::Like<0>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
