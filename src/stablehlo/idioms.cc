#include "stablehlo/idioms.h"

#include <span>

namespace plateau::core::stablehlo {
namespace {

// The other input of a step of two, if one of them is this constant.
Port Beside(const Step* step, double constant) {
  if (step == nullptr) return nullptr;
  return step->inputs[0]->value == constant   ? step->inputs[1]
         : step->inputs[1]->value == constant ? step->inputs[0]
                                              : nullptr;
}

// By Horner's rule, from the highest power down.
Port Polynomial(Emitter& e, Port x, std::span<const float> coefficients) {
  Port sum = e.Scalar(DType::kFloat32, coefficients[0]);
  for (const float next : coefficients.subspan(1))
    sum = e.Emit("AddV2", {e.Emit("Mul", {sum, x}), e.Scalar(DType::kFloat32, next)});
  return sum;
}

}  // namespace

Port AsSigmoid(Emitter& e, Port dividend, Port divisor) {
  const Port power = dividend->value == 1 ? Beside(MadeBy(divisor, "AddV2"), 1) : nullptr;
  const Step* exp = power != nullptr ? MadeBy(power, "Exp") : nullptr;
  const Step* negation = exp != nullptr ? MadeBy(exp->inputs[0], "Neg") : nullptr;
  return negation != nullptr ? e.Emit("Sigmoid", negation->inputs) : nullptr;
}

Port AsSoftmax(Emitter& e, Port dividend, Port divisor, int64_t rank) {
  const Step *exp = MadeBy(dividend, "Exp"), *sum = MadeBy(divisor, "Sum");
  const Step* shift = exp != nullptr ? MadeBy(exp->inputs[0], "Sub") : nullptr;
  const Step* max = shift != nullptr ? MadeBy(shift->inputs[1], "Max") : nullptr;
  if (sum == nullptr || max == nullptr) return nullptr;
  const Port x = shift->inputs[0], last = e.Vector({rank - 1});
  return sum->inputs == Ports{dividend, last} && max->inputs == Ports{x, last} ? e.Emit("Softmax", {x}) : nullptr;
}

// Emits the formula again and compares the ports. The emitter reuses equal steps, so equal ports mean the same formula.
Port AsErfc(Emitter& e, Port condition, Port if_true, Port if_false) {
  const Step* test = MadeBy(condition, "Less");
  if (test == nullptr || test->inputs[1]->value != 1 || MadeBy(test->inputs[0], "Abs") == nullptr ||
      test->inputs[0]->dtype != DType::kFloat32 || MadeBy(if_false, "SelectV2") == nullptr) {
    return nullptr;
  }
  constexpr float kBelowOne[] = {7.85386146E-5F, -8.0101937E-4F, 0.00518832775F, -0.0268538129F,
                                 0.112835854F,   -0.37612626F,   1.12837911F};
  constexpr float kBelowTwo[] = {2.326820e-02F, -0.138703942F, 0.368742466F,  -0.582473278F, 0.621000468F,
                                 -0.494451523F, 3.404880e-01F, -0.274112701F, 0.563825965F};
  constexpr float kBeyond[] = {-10.477664F,  1.297720e+01F, -7.49551868F,  2.92101908F,
                               -1.01526523F, 0.42184633F,   -0.282076746F, 0.564189494F};
  const auto number = [&](float value) { return e.Scalar(DType::kFloat32, value); };
  const auto if_less = [&](Port a, float b, Port yes, Port no) {
    return e.Emit("SelectV2", {e.Emit("Less", {a, number(b)}), yes, no});
  };
  const Port size = test->inputs[0], x = size->step->inputs[0], square = e.Emit("Mul", {x, x});
  if (if_true != e.Emit("Sub", {number(1), e.Emit("Mul", {x, Polynomial(e, square, kBelowOne)})})) return nullptr;
  const Port exponent = e.Emit("Neg", {square}), inverse = e.Emit("RealDiv", {number(1), square});
  const Port decay = e.Emit("Mul", {e.Emit("Exp", {exponent}), e.Emit("RealDiv", {number(1), size})});
  const Port series = if_less(size, 2, Polynomial(e, inverse, kBelowTwo), Polynomial(e, inverse, kBeyond));
  const Port tail = if_less(exponent, -88.7228394F, number(0), e.Emit("Mul", {decay, series}));
  return if_false == if_less(x, 0, e.Emit("Sub", {number(2), tail}), tail) ? e.Emit("Erfc", {x}) : nullptr;
}

}  // namespace plateau::core::stablehlo
