// The gradients of ops that work on each element by itself. At a kink they take the value that PyTorch takes.
#include <cmath>
#include <numbers>

#include "eager/algebra.h"
#include "eager/gradient.h"

namespace plateau::core::eager {
namespace {

// Wraps a function of the input, the output and its gradient.
template <auto kRule>
Value OfOne(const Step& step, int, const Value& dy) {
  return kRule(step[0], step.output, dy);
}

// The same for two inputs, with a function for each.
template <auto kFirst, auto kSecond>
Value OfTwo(const Step& step, int input, const Value& dy) {
  return input == 0 ? kFirst(step[0], step[1], step.output, dy) : kSecond(step[0], step[1], step.output, dy);
}

// For an op that has a gradient op named after it in TensorFlow, which takes the gradient and one more input.
Value CallOwnGradientOp(const Step& step, std::initializer_list<Value> inputs) {
  return Call(fmt::format("{}Grad; {}", step.operation->name(), step.operation->attr_text()), inputs);
}
Value ByOutputFirst(const Step& step, int, const Value& dy) { return CallOwnGradientOp(step, {step.output, dy}); }
Value ByOutput(const Step& step, int, const Value& dy) { return CallOwnGradientOp(step, {dy, step.output}); }
Value ByInput(const Step& step, int, const Value& dy) { return CallOwnGradientOp(step, {dy, step[0]}); }

Value Unchanged(const Step&, int, const Value& dy) { return dy; }
Value Flat(const Step&, int, const Value& dy) { return Call("ZerosLike", {dy}); }

Value Square(const Value& x) { return Call("Square", {x}); }
Value Rsqrt(const Value& x) { return Call("Rsqrt", {x}); }

// Whether x * log(y) changes with x. It is defined as 0 where x is, even if y has no logarithm.
Value HasSlope(const Value& x, const Value& y) {
  return Call("LogicalOr", {Call("NotEqual", {x, Constant(0, x)}), Call("Greater", {y, Constant(0, y)})});
}

// Equal operands get half each.
Value OfExtreme(const Step& step, int input, const Value& dy) {
  const Value chosen = Masked(Call("Equal", {step[input], step.output}), dy);
  return Call("SelectV2", {Call("Equal", {step[0], step[1]}), dy * 0.5, chosen});
}

Value OfClip(const Step& step, int input, const Value& dy) {
  const Value below = Call("Less", {step[0], step[1]}), above = Call("Greater", {step[0], step[2]});
  if (input != 0) return Masked(input == 1 ? below : above, dy);
  return Masked(Call("LogicalNot", {Call("LogicalOr", {below, above})}), dy);
}

Value OfSelect(const Step& step, int input, const Value& dy) {
  return Masked(input == 1 ? step[0] : Call("LogicalNot", {step[0]}), dy);
}

using V = const Value&;

// clang-format off
constexpr Gradient kGradients[] = {
    {"AddV2", Unchanged},
    {"Sub",      OfTwo<[](V, V, V, V dz) { return dz; },
                       [](V, V, V, V dz) { return -dz; }>},
    {"Mul",      OfTwo<[](V, V y, V, V dz) { return dz * y; },
                       [](V x, V, V, V dz) { return dz * x; }>},
    {"RealDiv",  OfTwo<[](V, V y, V, V dz) { return dz / y; },
                       [](V, V y, V z, V dz) { return -dz * z / y; }>},
    {"FloorMod", OfTwo<[](V, V, V, V dz) { return dz; },
                       [](V x, V y, V, V dz) { return -dz * Call("FloorDiv", {x, y}); }>},
    {"Pow",      OfTwo<[](V x, V y, V, V dz) { return dz * Call("MulNoNan", {Call("Pow", {x, y + -1}), y}); },
                       [](V x, V, V z, V dz) { return dz * Call("Xlogy", {z, x}); }>},
    {"Xlogy",    OfTwo<[](V x, V y, V, V dz) { return Masked(HasSlope(x, y), dz * Call("Log", {y})); },
                       [](V x, V y, V, V dz) { return dz * Call("Xdivy", {x, y}); }>},
    {"Atan2",    OfTwo<[](V y, V x, V, V dz) { return dz * x / (Square(x) + Square(y)); },
                       [](V y, V x, V, V dz) { return -dz * y / (Square(x) + Square(y)); }>},
    {"Maximum", OfExtreme},
    {"Minimum", OfExtreme},
    {"ClipByValue", OfClip},
    {"SelectV2", OfSelect},

    {"Identity", Unchanged},
    {"Floor", Flat},
    {"Ceil", Flat},
    {"Round", Flat},
    {"Sign", Flat},
    {"Cast",   OfOne<[](V x, V, V dy) { return CastLike(dy, x); }>},
    {"Neg",    OfOne<[](V, V, V dy) { return -dy; }>},
    {"Abs",    OfOne<[](V x, V, V dy) { return dy * Call("Sign", {x}); }>},
    {"Square", OfOne<[](V x, V, V dy) { return dy * x * 2; }>},
    {"Exp",    OfOne<[](V, V y, V dy) { return dy * y; }>},
    {"Log",    OfOne<[](V x, V, V dy) { return dy / x; }>},
    {"Lgamma", OfOne<[](V x, V, V dy) { return dy * Call("Digamma", {x}); }>},
    {"Erf",    OfOne<[](V x, V, V dy) { return dy * Call("Exp", {-Square(x)}) * (2 * std::numbers::inv_sqrtpi); }>},
    {"Erfinv", OfOne<[](V, V y, V dy) { return dy * Call("Exp", {Square(y)}) * (0.5 / std::numbers::inv_sqrtpi); }>},
    {"Sin",    OfOne<[](V x, V, V dy) { return dy * Call("Cos", {x}); }>},
    {"Cos",    OfOne<[](V x, V, V dy) { return -dy * Call("Sin", {x}); }>},
    {"Tan",    OfOne<[](V, V y, V dy) { return dy * (Square(y) + 1); }>},
    {"Asin",   OfOne<[](V x, V, V dy) { return dy * Rsqrt(1 - Square(x)); }>},
    {"Acos",   OfOne<[](V x, V, V dy) { return -dy * Rsqrt(1 - Square(x)); }>},
    {"Atan",   OfOne<[](V x, V, V dy) { return dy / (Square(x) + 1); }>},
    {"Sinh",   OfOne<[](V x, V, V dy) { return dy * Call("Cosh", {x}); }>},
    {"Cosh",   OfOne<[](V x, V, V dy) { return dy * Call("Sinh", {x}); }>},
    {"Asinh",  OfOne<[](V x, V, V dy) { return dy * Rsqrt(Square(x) + 1); }>},
    {"Acosh",  OfOne<[](V x, V, V dy) { return dy * Rsqrt(Square(x) + -1); }>},
    {"Atanh",  OfOne<[](V x, V, V dy) { return dy / (1 - Square(x)); }>},

    {"Sqrt", ByOutputFirst},
    {"Rsqrt", ByOutputFirst},
    {"Tanh", ByOutputFirst},
    {"Sigmoid", ByOutputFirst},
    {"Elu", ByOutput},
    {"Selu", ByOutput},
    {"Relu", ByInput},
    {"LeakyRelu", ByInput},
    {"Softplus", ByInput},
    {"Softsign", ByInput},
};
// clang-format on

}  // namespace

std::span<const Gradient> ElementwiseGradients() { return kGradients; }

}  // namespace plateau::core::eager
