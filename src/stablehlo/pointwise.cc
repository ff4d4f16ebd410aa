// The ops that work element by element.
#include <algorithm>
#include <cmath>

#include "stablehlo/idioms.h"
#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

struct Counterpart {
  std::string_view name;
  std::string_view op;
  size_t operands = 1;
  std::string_view op_for_bools = {};
};

constexpr Counterpart kCounterparts[] = {
    {"abs", "Abs"},
    {"add", "AddV2", 2, "LogicalOr"},
    {"and", "BitwiseAnd", 2, "LogicalAnd"},
    {"atan2", "Atan2", 2},
    {"ceil", "Ceil"},
    {"cosine", "Cos"},
    {"divide", "RealDiv", 2},
    {"exponential", "Exp"},
    {"exponential_minus_one", "Expm1"},
    {"floor", "Floor"},
    {"is_finite", "IsFinite"},
    {"log", "Log"},
    {"log_plus_one", "Log1p"},
    {"logistic", "Sigmoid"},
    {"maximum", "Maximum", 2, "LogicalOr"},
    {"minimum", "Minimum", 2, "LogicalAnd"},
    {"multiply", "Mul", 2, "LogicalAnd"},
    {"negate", "Neg"},
    {"not", "Invert", 1, "LogicalNot"},
    {"or", "BitwiseOr", 2, "LogicalOr"},
    {"power", "Pow", 2},
    {"remainder", "Mod", 2},
    {"round_nearest_even", "Rint"},
    {"rsqrt", "Rsqrt"},
    {"sign", "Sign"},
    {"sine", "Sin"},
    {"sqrt", "Sqrt"},
    {"subtract", "Sub", 2},
    {"tan", "Tan"},
    {"tanh", "Tanh"},
    {"xor", "BitwiseXor", 2, "NotEqual"},
};

int64_t BitsOf(DType dtype) { return 8 * static_cast<int64_t>(ElementSize(dtype)); }

DType IntegerLike(DType dtype, bool is_signed) {
  using enum DType;
  const size_t size = ElementSize(dtype);
  if (is_signed) return size == 1 ? kInt8 : size == 2 ? kInt16 : size == 4 ? kInt32 : kInt64;
  return size == 1 ? kUInt8 : size == 2 ? kUInt16 : size == 4 ? kUInt32 : kUInt64;
}

bool IsSigned(DType dtype) { return dtype == IntegerLike(dtype, true); }

Port OnIntegers(Emitter& e, std::string_view function, Port x, Port y) {
  const With with = With().Text("function", function).Bool("is_signed", IsSigned(x->dtype));
  return e.Cast(e.Emit("_XlaIntegers", {e.Cast(x, DType::kInt64), e.Cast(y, DType::kInt64)}, with), x->dtype);
}

Port OnDoubles(Emitter& e, std::string_view op, Port x, const With& with) {
  if (IsComplex(x->dtype)) throw Unimplemented("of complex numbers");
  return e.Cast(e.Emit(op, {e.Cast(x, DType::kFloat64)}, with), x->dtype);
}

// Null unless there is a better way than the op's counterpart.
Port Shortcut(Emitter& e, std::string_view name, Port x, Port y) {
  const DType dtype = x->dtype;
  if (x->value && y->value && (dtype == DType::kFloat32 || dtype == DType::kInt32)) {
    if (name == "add") return e.Scalar(dtype, *x->value + *y->value);
    if (name == "subtract") return e.Scalar(dtype, *x->value - *y->value);
  }
  if (IsInteger(dtype) && (name == "divide" || name == "remainder" || name == "power")) {
    const bool is_plain = name != "power" && y->value > 0 && IsSigned(dtype);
    return is_plain ? e.Emit(name == "divide" ? "TruncateDiv" : "Mod", {x, y}) : OnIntegers(e, name, x, y);
  }
  for (const auto& [constant, other] : {std::pair(x, y), std::pair(y, x)}) {
    if (name == "and" && dtype == DType::kBool && constant->value == 1) return other;
    if (name == "maximum" && constant->value == -INFINITY) return other;
    if (name == "maximum" && constant->value == 0 && IsFloat(dtype)) return e.Emit("Relu", {other});
    if (name == "minimum" && constant->value == 6 && MadeBy(other, "Relu")) return e.Emit("Relu6", other->step->inputs);
  }
  if (name != "divide" || !IsFloat(dtype)) return nullptr;
  // In half precision each step's rounding shows, so the steps must be XLA's.
  if (dtype == DType::kFloat16 && y->value && !x->value) return e.Emit("Mul", {x, e.Scalar(dtype, 1 / *y->value)});
  return IsHalf(dtype) ? nullptr : AsSigmoid(e, x, y);
}

Port ApplyToPorts(Emitter& e, std::string_view name, const Ports& ports) {
  const Counterpart* counterpart = std::ranges::find(kCounterparts, name, &Counterpart::name);
  if (counterpart == std::end(kCounterparts) || ports.size() != counterpart->operands)
    throw InvalidArgument("it has the wrong number of operands, {}", ports.size());
  const Port x = ports[0];
  if (x->dtype != ports.back()->dtype) throw InvalidArgument("operands of {} and {}", x->dtype, ports.back()->dtype);
  if (const Port better = ports.size() == 2 ? Shortcut(e, name, x, ports[1]) : nullptr) return better;
  if (name == "sign" && IsFloat(x->dtype)) return OnDoubles(e, "_XlaReals", x, With().Text("function", name));
  if (name == "abs" && IsComplex(x->dtype))
    return e.Emit("ComplexAbs", ports,
                  With().Type("Tout", x->dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64));
  const bool is_logical = x->dtype == DType::kBool && !counterpart->op_for_bools.empty();
  return e.Emit(is_logical ? counterpart->op_for_bools : counterpart->op, ports);
}

void LowerSimple(Site& s) { s.Give(Apply(s.e, s.op.name, s.operands)); }

// Flax's batch norm subtracts the mean from a layer's result. A fused layer can only add, so this adds the negated
// mean, which gives exactly the same result.
void LowerSubtract(Site& s) {
  const Array &x = s.operand(0), &y = s.operand(1);
  const Step* bias = MadeBy(x.port, "AddV2");
  const std::string_view layer = (bias != nullptr ? bias->inputs[0] : x.port)->step->op;
  const bool follows_layer = layer == "MatMul" || layer == "Conv2D" || layer == "DepthwiseConv2dNative";
  if (!follows_layer || MadeBy(y.port, "_XlaArgument") == nullptr || y.axes.size() != 1) return LowerSimple(s);
  s.Give(Apply(s.e, "add", {x, Apply(s.e, "negate", {y})}));
}

void LowerDivide(Site& s) {
  const Array& dividend = s.operand(0);
  const Port softmax = AsSoftmax(s.e, dividend.port, s.operand(1).port, std::ssize(dividend.axes));
  if (softmax == nullptr || !IsFloat(dividend.dtype()) || IsHalf(dividend.dtype())) return LowerSimple(s);
  // The sums must repeat along the very axis that they were taken over.
  Integers axes = dividend.axes;
  axes.at(axes.size() - 1) = kNoAxis;
  const auto is_same = [&](int64_t a, int64_t b) { return DimsAt(dividend.dims, {a, b}) == Known({1, 1}) || a == b; };
  if (!std::ranges::equal(axes, s.operand(1).axes, is_same)) return LowerSimple(s);
  s.Give(MakeArray(softmax, dividend.dims, dividend.axes));
}

// The rule for an op that `kApply` emits for its aligned operands.
template <Port (*kApply)(Site&, const Ports&)>
void Each(Site& s) {
  s.Give(Pointwise(s.e, s.operands, [&](const Ports& ports) { return kApply(s, ports); }));
}

Port Reals(Site& s, const Ports& x) { return OnDoubles(s.e, "_XlaReals", x.at(0), With().Text("function", s.op.name)); }

Port Compare(Site& s, const Ports& ports) {
  constexpr std::string_view kOps[] = {"Equal", "NotEqual", "GreaterEqual", "Greater", "LessEqual", "Less"};
  constexpr int64_t kTotalOrder = 2;
  const size_t direction = s.Int("comparison_direction");
  if (direction >= std::size(kOps)) throw InvalidArgument("there is no comparison of number {}", direction);
  Ports sides = {ports.at(0), ports.at(1)};
  for (Port& side : sides) {
    if (side->dtype == DType::kBool) side = s.e.Cast(side, DType::kInt32);
    if (IsFloat(side->dtype) && s.Int("compare_type") == kTotalOrder) side = OrderKey(s.e, side);
  }
  if (!sides[0]->value || !sides[1]->value) return s.e.Emit(kOps[direction], sides);
  const double x = *sides[0]->value, y = *sides[1]->value;
  const bool answers[] = {x == y, x != y, x >= y, x > y, x <= y, x < y};
  return s.e.Scalar(DType::kBool, answers[direction] ? 1 : 0);
}

Port Select(Site& s, const Ports& x) {
  if (x.at(0)->value) return x.at(*x[0]->value != 0 ? 1 : 2);
  const Port erfc = AsErfc(s.e, x[0], x.at(1), x.at(2));
  return erfc != nullptr ? erfc : s.e.Emit("SelectV2", x);
}

void LowerClamp(Site& s) {
  s.Give(Apply(s.e, "minimum", {Apply(s.e, "maximum", {s.operand(1), s.operand(0)}), s.operand(2)}));
}

// An amount is unsigned, and may be so large that no bit is left.
Port Shift(Site& s, const Ports& ports) {
  Emitter& e = s.e;
  const DType dtype = ports.at(0)->dtype, unsigned_type = IntegerLike(dtype, false);
  const bool is_left = s.op.name == "shift_left", keeps_sign = s.op.name == "shift_right_arithmetic";
  const DType type = is_left ? dtype : IntegerLike(dtype, keeps_sign);
  const Port x = e.Bitcast(ports[0], type), most = e.IntegerScalar(unsigned_type, BitsOf(dtype) - 1);
  const std::string_view op = is_left ? "LeftShift" : "RightShift";
  if (ports.at(1)->value >= 0 && ports[1]->value <= most->value)
    return e.Bitcast(e.Emit(op, {x, e.Cast(ports[1], type)}), dtype);
  const Port amount = e.Bitcast(ports[1], unsigned_type);
  Port shifted = e.Emit(op, {x, e.Bitcast(e.Emit("Minimum", {amount, most}), type)});
  if (!keeps_sign) shifted = e.Emit("SelectV2", {e.Emit("LessEqual", {amount, most}), shifted, e.Scalar(type, 0)});
  return e.Bitcast(shifted, dtype);
}

Port CountBits(Site& s, const Ports& x) { return s.e.Cast(s.e.Emit("PopulationCount", x), x.at(0)->dtype); }

Port LeadingZeros(Site& s, const Ports& x) {
  const DType dtype = x.at(0)->dtype, type = IntegerLike(dtype, false);
  const Port bits = s.e.IntegerScalar(type, BitsOf(dtype));
  return s.e.Bitcast(OnIntegers(s.e, "leading_zeros", s.e.Bitcast(x[0], type), bits), dtype);
}

Port ReducePrecision(Site& s, const Ports& x) {
  const DType dtype = x.at(0)->dtype;
  const int64_t present = dtype == DType::kFloat64   ? 11
                          : dtype == DType::kFloat16 ? 5
                                                     : 8,
                wanted = s.Int("exponent_bits");
  return OnDoubles(
      s.e, "_XlaReducePrecision", x[0],
      With().Int("exponent_bits", wanted < present ? wanted : 0).Int("mantissa_bits", s.Int("mantissa_bits")));
}

Port MakeComplex(Site& s, const Ports& x) { return s.e.Emit("Complex", x, With().Type("Tout", s.type().dtype)); }

Port Part(Site& s, const Ports& x) {
  const bool is_real = s.op.name == "real";
  if (!IsComplex(x.at(0)->dtype)) return is_real ? x[0] : s.e.Scalar(x[0]->dtype, 0);
  return s.e.Emit(is_real ? "Real" : "Imag", x, With().Type("Tout", s.type().dtype));
}

// XLA computes bfloat16 in float32, and does not round a result that is at once converted to float32.
void LowerConvert(Site& s) {
  constexpr std::string_view kRounding[] = {"AddV2",   "Conv2D", "Conv2DBackpropInput",
                                            "Conv3D",  "Cos",    "DepthwiseConv2dNative",
                                            "Einsum",  "Erf",    "Exp",
                                            "Expm1",   "Log",    "Log1p",
                                            "MatMul",  "Mul",    "Pow",
                                            "RealDiv", "Rsqrt",  "Sin",
                                            "Sqrt",    "Sub",    "Tanh"};
  const Array& x = s.operand(0);
  const Step& last = *x.port->step;
  if (x.dtype() != DType::kBFloat16 || s.type().dtype != DType::kFloat32 || x.is_relabelled ||
      std::ranges::count(kRounding, last.op) == 0)
    return s.Give(Converted(s.e, x, s.type().dtype));
  Ports inputs = last.inputs;
  for (Port& input : inputs) {
    if (input->dtype == DType::kBFloat16) input = s.e.Cast(input, DType::kFloat32);
  }
  s.Give(MakeArray(s.e.Emit(last.op, inputs, {last.attrs}), x.dims, x.axes));
}

void LowerBitcast(Site& s) {
  const DType dtype = s.type().dtype;
  if (dtype != s.operand(0).dtype() && (dtype == DType::kBool || s.operand(0).dtype() == DType::kBool))
    throw Unimplemented("of booleans");
  if (ElementSize(dtype) != ElementSize(s.operand(0).dtype())) return s.Give(s.e.Bitcast(s.whole(0), dtype));
  s.Give(Pointwise(s.e, s.operands, [&](const Ports& x) { return s.e.Bitcast(x[0], dtype); }));
}

// Flips all bits but the sign of a negative integer, which is its own inverse.
Port FlipNegatives(Emitter& e, Port x) {
  const int64_t bits = BitsOf(x->dtype);
  const Port signs = e.Emit("RightShift", {x, e.IntegerScalar(x->dtype, bits - 1)});
  return e.Emit("BitwiseXor", {x, e.Emit("BitwiseAnd", {signs, e.IntegerScalar(x->dtype, INT64_MAX >> (64 - bits))})});
}

}  // namespace

Array Apply(Emitter& e, std::string_view name, const Arrays& operands) {
  return Pointwise(e, operands, [&](const Ports& ports) { return ApplyToPorts(e, name, ports); });
}

Array Converted(Emitter& e, const Array& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (dtype == DType::kInvalid) throw InvalidArgument("expected a tensor, got a tuple");
  Array result = Pointwise(e, {x}, [&](const Ports& ports) {
    if (!IsInteger(dtype) || IsInteger(x.dtype()) || x.dtype() == DType::kBool) return e.Cast(ports[0], dtype);
    const With with = With().Int("bits", BitsOf(dtype)).Bool("is_signed", IsSigned(dtype));
    return e.Cast(e.Emit("_XlaSaturate", {e.Cast(ports[0], DType::kFloat64)}, with), dtype);
  });
  if (dtype == DType::kInt64) result.elements = x.elements;
  return result;
}

Port OrderKey(Emitter& e, Port x) { return FlipNegatives(e, e.Bitcast(x, IntegerLike(x->dtype, true))); }

Port FromOrderKey(Emitter& e, Port key, DType dtype) { return e.Bitcast(FlipNegatives(e, key), dtype); }

const Rule* FindPointwiseRule(std::string_view name) {
  static constexpr Rule kRules[] = {
      {"bitcast_convert", LowerBitcast},
      {"cbrt", Each<Reals>},
      {"clamp", LowerClamp},
      {"compare", Each<Compare>},
      {"complex", Each<MakeComplex>},
      {"convert", LowerConvert},
      {"count_leading_zeros", Each<LeadingZeros>},
      {"divide", LowerDivide},
      {"imag", Each<Part>},
      {"popcnt", Each<CountBits>},
      {"real", Each<Part>},
      {"reduce_precision", Each<ReducePrecision>},
      {"round_nearest_afz", Each<Reals>},
      {"select", Each<Select>},
      {"shift_left", Each<Shift>},
      {"shift_right_arithmetic", Each<Shift>},
      {"shift_right_logical", Each<Shift>},
      {"subtract", LowerSubtract},
  };
  static constexpr Rule kSimple = {"", LowerSimple};
  if (const Rule* rule = FindRule(kRules, name)) return rule;
  return std::ranges::count(kCounterparts, name, &Counterpart::name) > 0 ? &kSimple : nullptr;
}

}  // namespace plateau::core::stablehlo
