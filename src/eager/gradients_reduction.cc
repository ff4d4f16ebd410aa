// The gradients of ops that combine the elements along axes.
#include "eager/algebra.h"
#include "eager/gradient.h"

namespace plateau::core::eager {
namespace {

// Something of the output's shape, with the reduced axes back in place so that it broadcasts against the input.
Value WithKeptAxes(const Step& step, const Value& reduced) {
  Shape shape = step[0].shape();
  for (const int64_t axis : ReadIntegers(step[1])) shape = shape.WithDim(NormalizeAxis(axis, shape.rank()), 1);
  return Reshaped(reduced, shape);
}

Value SumKeepingAxes(const Value& x, const Value& axes) { return Call("Sum; keep_dims = true", {x, axes}); }
Value IsZero(const Value& x) { return Call("Equal", {x, Constant(0, x)}); }

Value OfSum(const Step& step, int, const Value& dy) {
  return Call("BroadcastTo", {WithKeptAxes(step, dy), Integers(step[0].shape().dims())});
}

Value OfMean(const Step& step, int, const Value& dy) {
  return OfSum(step, 0, dy * (static_cast<double>(dy.shape().size()) / static_cast<double>(step[0].shape().size())));
}

// Ties share the gradient.
Value OfReducedExtreme(const Step& step, int, const Value& dy) {
  const Value chosen = CastLike(Call("Equal", {step[0], WithKeptAxes(step, step.output)}), dy);
  return chosen * (WithKeptAxes(step, dy) / SumKeepingAxes(chosen, step[1]));
}

Value OfNorm(const Step& step, int, const Value& dy) {
  return step[0] * WithKeptAxes(step, Call("DivNoNan", {dy, step.output}));
}

// The product of the other elements, which dividing the output would not give where one is zero.
Value OfProduct(const Step& step, int, const Value& dy) {
  const Value zero = CastLike(IsZero(step[0]), dy), nonzero = step[0] + zero;
  const Value others = Call("Prod; keep_dims = true", {nonzero, step[1]}) / nonzero;
  return Masked(IsZero(SumKeepingAxes(zero, step[1]) - zero), others) * WithKeptAxes(step, dy);
}

// A scan of the step's kind, in its direction or against it.
Value Scan(const Step& step, std::string_view op, const Value& x, bool backwards) {
  const Attrs attrs = step.operation->attrs();
  const bool reverse = attrs.Bool("reverse") != backwards;
  return Call(fmt::format("{}; exclusive = {}, reverse = {}", op, attrs.Bool("exclusive"), reverse), {x, step[1]});
}

Value OfCumsum(const Step& step, int, const Value& dy) { return Scan(step, "Cumsum", dy, true); }

// Before the first zero of a row, the gradient is a sum of outputs divided by the input. The first zero needs its own
// formula, and the elements after it have no effect on the output.
Value OfCumprod(const Step& step, int, const Value& dy) {
  const Value& x = step[0];
  const std::string count =
      fmt::format("Cumsum; exclusive = true, reverse = {}", step.operation->attrs().Bool("reverse"));
  const Value zero = CastLike(IsZero(x), x), first_zero = Masked(IsZero(Call(count, {zero, step[1]})), zero);
  const Value at_first_zero = Scan(step, "Cumsum", dy * Scan(step, "Cumprod", x + first_zero, false), true);
  return Call("DivNoNan", {Scan(step, "Cumsum", dy * step.output, true), x}) + at_first_zero * first_zero;
}

Value SumRows(const Value& x) { return SumKeepingAxes(x, Integers({{-1}})); }

Value OfSoftmax(const Step& step, int, const Value& dy) { return (dy - SumRows(dy * step.output)) * step.output; }

Value OfLogSoftmax(const Step& step, int, const Value& dy) { return dy - SumRows(dy) * Call("Exp", {step.output}); }

constexpr Gradient kGradients[] = {
    {"Sum", OfSum},
    {"Mean", OfMean},
    {"Max", OfReducedExtreme},
    {"Min", OfReducedExtreme},
    {"Prod", OfProduct},
    {"EuclideanNorm", OfNorm},
    {"Cumsum", OfCumsum},
    {"Cumprod", OfCumprod},
    {"Softmax", OfSoftmax},
    {"LogSoftmax", OfLogSoftmax},
};

}  // namespace

std::span<const Gradient> ReductionGradients() { return kGradients; }

}  // namespace plateau::core::eager
