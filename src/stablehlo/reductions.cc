// The ops with a body on scalars. A body that is one familiar op gets that op's own kernel.
#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

// Empty if TensorFlow has none.
std::string_view ReductionFor(std::string_view combiner, DType dtype) {
  if (dtype == DType::kBool) {
    if (combiner == "and" || combiner == "minimum" || combiner == "multiply") return "All";
    return combiner == "or" || combiner == "maximum" || combiner == "add" ? "Any" : "";
  }
  if (combiner == "add") return "Sum";
  if (combiner == "multiply") return "Prod";
  return combiner == "maximum" ? "Max" : combiner == "minimum" ? "Min" : "";
}

bool IsNeutral(std::string_view reduction, const Array& initial) {
  const double neutral = reduction == "Max"                          ? -INFINITY
                         : reduction == "Min"                        ? INFINITY
                         : reduction == "Prod" || reduction == "All" ? 1
                                                                     : 0;
  return initial.port->value == neutral;
}

Ports EmitWithClosure(Emitter& e, std::string_view op, Ports inputs, With with, const Body& body, bool is_pointwise) {
  const Closure closure = e.Define({body});
  inputs.insert(inputs.end(), closure.captures.begin(), closure.captures.end());
  with.Func("body", closure.functions[0]).Types("Tcaptures", closure.captures).Bool("is_pointwise", is_pointwise);
  return closure.has_effects ? e.EmitEffect(op, inputs, with.Bool("_has_effects", true)) : e.EmitAll(op, inputs, with);
}

// The inputs and then their initial values, in the dtypes of the results.
Arrays PromotedOperands(Site& s) {
  const size_t count = s.op.results.size();
  Arrays operands = s.OperandsFrom(0, 2 * count);
  for (size_t i = 0; i < operands.size(); ++i) operands[i] = Converted(s.e, operands[i], s.type(i % count).dtype);
  return operands;
}

void LowerReduce(Site& s) {
  const size_t count = s.op.results.size();
  const Arrays operands = PromotedOperands(s);
  const Array& x = operands.at(0);
  const Integers axes = s.Ints("dimensions"), kept = OtherAxes(x.rank(), axes);
  const std::string_view combiner = CombinerOf(s.op.regions.at(0)), reduction = ReductionFor(combiner, x.dtype());
  if (!reduction.empty()) {
    const Array result = Reduced(s.e, x, axes, combiner);
    return s.Give(IsNeutral(reduction, operands[1]) ? result : Apply(s.e, combiner, {operands[1], result}));
  }
  Ports inputs;
  for (size_t i = 0; i < count; ++i)
    inputs.push_back(Arranged(s.e, operands[i], Joined(OtherAxes(x.rank(), kept), kept)));
  const With with = With().Types("T", inputs).Int("axes", std::ssize(axes));
  for (size_t i = 0; i < count; ++i) inputs.push_back(Whole(s.e, operands[count + i]));
  for (const Port port : EmitWithBody(s, "_XlaReduce", inputs, with, s.op.regions[0]))
    s.Give(MakeArray(port, DimsAt(x.dims, kept)));
}

Window WindowOf(Site& s) {
  const size_t rank = s.operand(0).dims.size();
  return {Known(s.Ints("window_dimensions", rank, 1)), Known(s.Ints("window_strides", rank, 1)),
          Known(s.Ints("base_dilations", rank, 1)), Known(s.Ints("window_dilations", rank, 1)),
          Known(s.Ints("padding", 2 * rank))};
}

// Whether `less` is one below `size`, as far as can be seen.
bool IsOneBelow(const Dim& less, const Dim& size) {
  if (less.is_known() || size.is_known()) return less.is_known() && size.value > 0 && less.value == size.value - 1;
  const Step* sum = MadeBy(less.port, "AddV2");
  if (sum == nullptr) return false;
  const Port a = sum->inputs[0], b = sum->inputs[1];
  return (a == size.port && b->value == -1) || (b == size.port && a->value == -1);
}

// JAX writes a cumulative sum as a window as long as the axis, which would take quadratic time.
std::optional<Array> AsScan(Emitter& e, const Array& x, std::string_view op, const Window& window) {
  const Dims ones(x.dims.size(), {1});
  if (window.strides != ones || window.dilations != ones || window.base_dilations != ones) return std::nullopt;
  Integers scanned;
  for (const int64_t axis : Iota(x.rank())) {
    if (!window.sizes.at(axis).Is(1) || !window.padding.at(2 * axis).Is(0) || !window.padding.at(2 * axis + 1).Is(0))
      scanned.push_back(axis);
  }
  if (scanned.size() != 1 || window.sizes[scanned[0]] != x.dims[scanned[0]]) return std::nullopt;
  const int64_t axis = scanned[0];
  const Dim &low = window.padding.at(2 * axis), &high = window.padding.at(2 * axis + 1);
  if (!(low.Is(0) || high.Is(0)) || !IsOneBelow(low.Is(0) ? high : low, x.dims[axis])) return std::nullopt;
  return MakeArray(e.Emit(op, {Whole(e, x), e.IntegerScalar(DType::kInt32, axis)}, With().Bool("reverse", low.Is(0))),
                   x.dims);
}

// The inputs of _XlaReduceWindow, with the axes in the given order.
Ports WindowInputs(Emitter& e, const Arrays& operands, const Window& window, const Integers& axes) {
  Dims low, high, interior;
  for (const int64_t axis : axes) {
    low.push_back(axis == kNoAxis ? Dim{0} : window.padding.at(2 * axis));
    high.push_back(axis == kNoAxis ? Dim{0} : window.padding.at(2 * axis + 1));
  }
  for (const Dim& step : DimsAt(window.base_dilations, axes)) {
    interior.push_back(step.is_known() ? Dim{CheckedAdd(step.value, -1)}
                                       : Dim{0, e.Emit("Sub", {step.port, e.Scalar(step.port->dtype, 1)})});
  }
  const size_t count = operands.size() / 2;
  Ports inputs(2 * count);
  for (size_t i = 0; i < count; ++i) {
    inputs[count + i] = Whole(e, operands[count + i]);
    inputs[i] = Padded(e, Arranged(e, operands[i], axes), inputs[count + i], low, high, interior);
  }
  for (const Dims* list : {&window.sizes, &window.strides, &window.dilations})
    inputs.push_back(VectorOf(e, DimsAt(*list, axes)));
  return inputs;
}

// Finds the place that each window selects, with -1 for padding, and then scatters to those places.
void LowerSelectAndScatter(Site& s) {
  Emitter& e = s.e;
  const Array& x = s.operand(0);
  const auto scalar = [&](DType dtype, double value) { return MakeArray(e.Scalar(dtype, value), {}); };
  const Port zero = e.Scalar(DType::kInt32, 0), size = e.Emit("Size", {s.whole(0)});
  const Port range = e.Emit("Range", {zero, size, e.Scalar(DType::kInt32, 1)}), shape = VectorOf(e, x.dims);
  const Arrays operands = {x, MakeArray(e.Emit("Reshape", {range, shape}), x.dims), scalar(x.dtype(), 0),
                           scalar(DType::kInt32, -1)};
  const Ports inputs = WindowInputs(e, operands, WindowOf(s), Iota(x.rank()));

  e.Open();
  const Port value = e.Parameter(x.dtype()), place = e.Parameter(DType::kInt32);
  const Port next_value = e.Parameter(x.dtype()), next_place = e.Parameter(DType::kInt32);
  const Port stays =
      Whole(e, s.lowering.Inline(s.op.regions.at(0), {MakeArray(value, {}), MakeArray(next_value, {})}).at(0));
  const Port keeps = e.Emit("LogicalOr", {e.Emit("Less", {next_place, zero}),
                                          e.Emit("LogicalAnd", {e.Emit("GreaterEqual", {place, zero}), stays})});
  const Body body =
      e.Close({e.Emit("SelectV2", {keeps, value, next_value}), e.Emit("SelectV2", {keeps, place, next_place})});
  const With with = With().Types("T", Ports{x.port, zero}).Text("combiner", "");
  const Port places =
      EmitWithClosure(e, "_XlaReduceWindow", inputs, with, body, s.lowering.IsPointwise(s.op.regions[0])).at(1);

  const DType dtype = s.type().dtype;
  const Port blank = Whole(e, Broadcast(Converted(e, s.operand(2), dtype), {{0, size}}, {}));
  const Ports scattered = {blank, Whole(e, Converted(e, s.operand(1), dtype)),
                           e.Emit("Reshape", {places, e.Vector({-1, 1})}), e.Vector({1})};
  With how = With().Types("T", Ports{blank}).Text("combiner", CombinerOf(s.op.regions.at(1)));
  how.Ints("indexed_axes", {0}).Ints("operand_batch_axes", {}).Ints("index_batch_axes", {});
  s.Give(MakeArray(e.Emit("Reshape", {EmitWithBody(s, "_XlaScatter", scattered, how, s.op.regions[1]).at(0), shape}),
                   x.dims));
}

void LowerMap(Site& s) {
  Ports inputs;
  for (const Array& x : s.operands) inputs.push_back(Whole(s.e, x));
  const With with = With().Types("T", inputs).Type("Tout", s.type().dtype);
  s.Give(MakeArray(EmitWithBody(s, "_XlaMap", inputs, with, s.op.regions.at(0)).at(0), s.operand(0).dims));
}

// Integers whose rising order is that of the comparison, if it only compares f(left) with f(right). Otherwise null.
Port SortKey(Site& s, const Ports& operands, const Region& is_less) {
  constexpr int64_t kGreater = 3, kLess = 5, kTotalOrder = 2;
  constexpr int kLeft = 1, kRight = 2;
  const std::vector<Operation>& ops = is_less.operations;
  if (ops.size() < 2 || !s.lowering.IsPointwise(is_less)) return nullptr;
  const Operation& last = ops[ops.size() - 2];
  const Attribute *direction = last.Find("comparison_direction"), *kind = last.Find("compare_type");
  if (last.name != "compare" || direction == nullptr || kind == nullptr ||
      last.results.at(0).value != ops.back().operands.at(0) ||
      (direction->integer != kGreater && direction->integer != kLess)) {
    return nullptr;
  }
  std::map<int32_t, int> sides;  // That each value depends on.
  Arrays arguments;              // As scalars, which is all that the ops of the comparison see of them.
  for (const Definition& argument : is_less.arguments) {
    sides[argument.value] = arguments.size() % 2 == 0 ? kLeft : kRight;
    arguments.push_back(MakeArray(operands.at(arguments.size() / 2), {}));
  }
  for (const Operation& op : ops) {
    for (const int32_t operand : op.operands) {
      if (!op.results.empty()) sides[op.results[0].value] |= sides[operand];
    }
    if (op.results.size() > 1) return nullptr;
  }
  if (sides[last.operands.at(0)] != kLeft || sides[last.operands.at(1)] != kRight) return nullptr;
  s.lowering.Inline(is_less, arguments);
  Port key = s.lowering.ValueOf(last.operands[0]).port;
  if (key != s.lowering.ValueOf(last.operands[1]).port || key->value) return nullptr;
  if (IsFloat(key->dtype) && kind->integer == kTotalOrder) key = OrderKey(s.e, key);
  if (!IsInteger(key->dtype) || key->dtype == DType::kUInt64) return nullptr;
  return direction->integer == kLess ? key : s.e.Emit("Invert", {key});
}

void LowerSort(Site& s) { s.results = Sorted(s, s.operands, s.Int("dimension"), s.op.regions.at(0)); }

constexpr Rule kReductionRules[] = {
    {"map", LowerMap},
    {"reduce", LowerReduce},
    {"reduce_window", [](Site& s) { ReduceWindows(s, s.op.regions.at(0), WindowOf(s)); }},
    {"select_and_scatter", LowerSelectAndScatter},
    {"sort", LowerSort},
};

}  // namespace

std::span<const Rule> ReductionRules() { return kReductionRules; }

std::string_view CombinerOf(const Region& body) {
  if (body.arguments.size() != 2 || body.operations.empty() || body.operations.back().operands.size() != 1) return "";
  const int32_t a = body.arguments[0].value, b = body.arguments[1].value, result = body.operations.back().operands[0];
  if (body.operations.size() == 1) return result == b ? "replace" : "";
  const Operation& op = body.operations[0];
  const bool takes_both = op.operands == std::vector{a, b} || op.operands == std::vector{b, a};
  const bool is_all = body.operations.size() == 2 && op.results.size() == 1 && op.results[0].value == result;
  return takes_both && is_all && op.dialect == "vhlo" ? op.name : "";
}

Ports EmitWithBody(Site& s, std::string_view op, Ports inputs, With with, const Region& body) {
  s.e.Open();
  Arrays arguments;
  for (const Definition& argument : body.arguments)
    arguments.push_back(MakeArray(s.e.Parameter(argument.type->dtype), {}));
  Ports results;
  for (const Array& result : s.lowering.Inline(body, arguments)) results.push_back(Whole(s.e, result));
  if (results.empty() || results.size() != (op == "_XlaSort" ? 1 : s.op.results.size()))
    throw InvalidArgument("its body gives {} results", results.size());
  const Body closed = s.e.Close(results);
  // The kernels copy the body's results into tensors of the op's own.
  if (op != "_XlaSort") {
    for (size_t i = 0; i < s.op.results.size(); ++i) {
      if (results.at(i)->dtype != s.type(i).dtype) throw InvalidArgument("its body gives {}", results[i]->dtype);
    }
  }
  s.e.SetOrigin(s.op.name);
  return EmitWithClosure(s.e, op, std::move(inputs), std::move(with), closed, s.lowering.IsPointwise(body));
}

// The tensor keeps its axes, so that the result is ready to be broadcast back.
Array Reduced(Emitter& e, const Array& operand, const Integers& axes, std::string_view combiner) {
  const Array x = Filled(e, operand);
  const Integers kept = OtherAxes(x.rank(), axes);
  Integers places, result_axes;
  for (const int64_t axis : x.axes) {
    if (PlaceOf(axes, axis) >= 0 && !x.dims[axis].Is(1)) places.push_back(std::ssize(result_axes));
    result_axes.push_back(PlaceOf(kept, axis));
  }
  const std::string_view op = ReductionFor(combiner, x.dtype());
  const Port port = places.empty() ? x.port : e.Emit(op, {x.port, e.Vector(places)}, With().Bool("keep_dims", true));
  return MakeArray(port, DimsAt(x.dims, kept), result_axes);
}

void ReduceWindows(Site& s, const Region& body, const Window& window) {
  const Arrays operands = PromotedOperands(s);
  const Array& x = operands.at(0);
  const std::string_view combiner = CombinerOf(body), reduction = ReductionFor(combiner, x.dtype());
  if ((reduction == "Sum" || reduction == "Prod") && IsNeutral(reduction, operands[1])) {
    if (const auto scan = AsScan(s.e, x, reduction == "Sum" ? "Cumsum" : "Cumprod", window)) return s.Give(*scan);
  }
  // The tensor stays as it lies, such as with its channels last after a convolution.
  const bool has_each_axis = std::ssize(x.axes) == x.rank() && PlaceOf(x.axes, kNoAxis) < 0;
  const Integers axes = has_each_axis ? x.axes : Iota(x.rank());
  const Ports inputs = WindowInputs(s.e, operands, window, axes);
  const With with =
      With().Types("T", Ports(inputs.begin(), inputs.begin() + std::ssize(operands) / 2)).Text("combiner", combiner);
  for (const Port port : EmitWithBody(s, "_XlaReduceWindow", inputs, with, body)) s.Give(port, axes);
}

Arrays Sorted(Site& s, const Arrays& operands, int64_t axis, const Region& is_less) {
  const Array& x = operands.at(0);
  if (axis < 0) axis += x.rank();
  const Integers axes = Joined(OtherAxes(x.rank(), {axis}), {axis});
  Ports inputs;
  for (const Array& operand : operands) inputs.push_back(Arranged(s.e, operand, axes));
  const With with = With().Types("T", inputs);
  const Port key = SortKey(s, inputs, is_less);
  if (key != nullptr) inputs.push_back(key);
  Arrays results;
  for (const Port port :
       key != nullptr ? s.e.EmitAll("_XlaSortByKey", inputs, with) : EmitWithBody(s, "_XlaSort", inputs, with, is_less))
    results.push_back(MakeArray(port, x.dims, axes));
  return results;
}

}  // namespace plateau::core::stablehlo
