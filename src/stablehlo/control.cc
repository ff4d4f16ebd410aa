// Calls, loops, branches, tuples, tokens and random numbers.
#include <algorithm>

#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

void LowerCallOp(Site& s) { s.results = s.lowering.Inline(s.lowering.Function(s.Attr("callee").bytes), s.operands); }

// If Plateau has its own op for the composite's function, it uses that op instead of the decomposition.
void LowerComposite(Site& s) {
  const std::string_view name = s.Attr("name").bytes;
  if (const Rule* rule =
          name.starts_with("chlo.") ? FindRule(CustomCallRules(), "mhlo." + std::string(name.substr(5))) : nullptr) {
    if (!IsComplex(s.operand(0).dtype())) return rule->lower(s);
  }
  s.results = s.lowering.Inline(s.lowering.Function(s.Attr("decomposition").bytes), s.operands);
}

Ports EmitFlow(Site& s, std::string_view op, const Ports& inputs, const With& with, const Closure& closure) {
  s.e.SetOrigin(s.op.name);
  return closure.has_effects ? s.e.EmitEffect(op, inputs, with)
                             : s.e.EmitAll("Stateless" + std::string(op), inputs, with);
}

// A value that the body passes on unchanged is not made a loop variable, so constants and dimensions stay known inside
// the loop. XLA does not let a loop variable change its shape.
void LowerWhile(Site& s) {
  Emitter& e = s.e;
  const Region& step = s.op.regions.at(1);
  Integers changing;
  for (const int64_t i : Iota(std::ssize(s.operands))) {
    if (step.operations.at(step.operations.size() - 1).operands.at(i) != step.arguments.at(i).value)
      changing.push_back(i);
  }
  std::vector<Body> bodies;
  for (const bool is_step : {false, true}) {
    e.Open();
    Arrays state = s.operands;
    for (const int64_t i : changing) state[i] = MakeArray(e.Parameter(state[i].dtype()), state[i].dims);
    const Arrays results = s.lowering.Inline(s.op.regions[is_step ? 1 : 0], state);
    Ports ports;
    for (const int64_t i : is_step ? changing : Integers{0}) ports.push_back(Whole(e, results.at(i)));
    bodies.emplace_back(e.Close(ports)).returns_captures = is_step;
  }
  const Closure closure = e.Define(bodies);
  Ports inputs;
  for (const int64_t i : changing) inputs.push_back(s.whole(i));
  inputs.insert(inputs.end(), closure.captures.begin(), closure.captures.end());
  const With with = With().Types("T", inputs).Func("cond", closure.functions[0]).Func("body", closure.functions[1]);
  const Ports outputs = EmitFlow(s, "While", inputs, with, closure);
  s.results = s.operands;
  for (size_t k = 0; k < changing.size(); ++k)
    s.results[changing[k]] = MakeArray(outputs[k], s.operands[changing[k]].dims);
}

// An index out of range takes the last branch.
void LowerBranches(Site& s) {
  Emitter& e = s.e;
  const bool is_if = s.op.name == "if";
  const Port selector = s.whole(0);
  if (selector->value) {
    const double index = is_if ? 1 - *selector->value : *selector->value;
    const size_t last = s.op.regions.size() - 1;
    s.results = s.lowering.Inline(
        s.op.regions.at(index >= 0 && index < static_cast<double>(last) ? static_cast<size_t>(index) : last), {});
    return;
  }
  std::vector<Body> bodies;
  for (const Region& branch : s.op.regions) {
    e.Open();
    Ports results;
    for (const Array& result : s.lowering.Inline(branch, {})) results.push_back(Whole(e, result));
    bodies.push_back(e.Close(results));
  }
  const Closure closure = e.Define(bodies);
  With with = With().Types("Tin", closure.captures).Types("Tout", bodies.at(0).results);
  if (is_if) {
    with.Func("then_branch", closure.functions.at(0)).Func("else_branch", closure.functions.at(1));
  } else {
    with.Funcs("branches", closure.functions);
  }
  Ports inputs = closure.captures;
  inputs.insert(inputs.begin(), selector);
  for (const Port port : EmitFlow(s, is_if ? "If" : "Case", inputs, with, closure)) s.Give(port);
}

// The nesting of tuples is limited, because freeing them is recursive.
void LowerTuple(Site& s) {
  Array tuple{.parts = std::make_shared<const Arrays>(s.operands)};
  for (const Array& part : s.operands) tuple.nesting = std::max(tuple.nesting, part.nesting + 1);
  if (tuple.nesting > kMostNesting) throw InvalidArgument("tuples nest over {} deep", kMostNesting);
  s.Give(tuple);
}

void LowerTupleElement(Site& s) {
  if (!s.operand(0).parts) throw Unimplemented("of an op that gives a tuple");
  s.Give(s.operand(0).parts->at(s.Int("index")));
}

// Effects keep their order anyway, so a token holds nothing. There is one replica and one partition.
void GiveZero(Site& s) {
  if (s.type().dtype == DType::kInvalid) throw InvalidArgument("expected a tensor or a token");
  s.Give(MakeArray(s.e.Scalar(s.type().dtype, 0), {}));
}

void LowerRng(Site& s) {
  constexpr int64_t kNormal = 2;
  Emitter& e = s.e;
  const Dims dims = s.DimsFrom(2);
  const DType dtype = s.type().dtype;
  if (IsInteger(dtype)) {
    const Ports inputs = {VectorOf(e, dims), e.Cast(s.whole(0), DType::kInt64), e.Cast(s.whole(1), DType::kInt64)};
    return s.Give(MakeArray(e.Cast(e.Emit("RandomUniformInt", inputs), dtype), dims));
  }
  const bool is_normal = s.Int("rng_distribution") == kNormal;
  const Port draws =
      e.Emit(is_normal ? "RandomStandardNormal" : "RandomUniform", {VectorOf(e, dims)}, With().Type("dtype", dtype));
  const Array scale = is_normal ? s.operand(1) : Apply(e, "subtract", {s.operand(1), s.operand(0)});
  s.Give(Apply(e, "add", {Apply(e, "multiply", {MakeArray(draws, dims), scale}), s.operand(0)}));
}

constexpr Rule kControlRules[] = {
    {"after_all", GiveZero},
    {"call", LowerCallOp},
    {"case", LowerBranches},
    {"composite", LowerComposite},
    {"create_token", GiveZero},
    {"get_tuple_element", LowerTupleElement},
    {"if", LowerBranches},
    {"optimization_barrier", [](Site& s) { s.results = s.operands; }},
    {"partition_id", GiveZero},
    {"replica_id", GiveZero},
    {"rng", LowerRng},
    {"rng_bit_generator", [](Site& s) { RandomBits(s, s.Int("rng_algorithm"), s.StaticDims(1)); }},
    {"tuple", LowerTuple},
    {"while", LowerWhile},
};

}  // namespace

std::span<const Rule> ControlRules() { return kControlRules; }

// On a CPU, XLA's default is Philox. A narrow element takes the low bits of a whole word.
void RandomBits(Site& s, int64_t algorithm, const Dims& dims) {
  constexpr int64_t kThreeFry = 1;
  const DType dtype = s.type(1).dtype;
  if (algorithm == kThreeFry) throw Unimplemented("with the algorithm THREE_FRY");
  if (!IsInteger(dtype)) throw Unimplemented("of {}", dtype);
  const With with = With().Type("dtype", ElementSize(dtype) == 8 ? DType::kUInt64 : DType::kUInt32);
  const Ports outputs = s.e.EmitAll("_XlaPhilox", {s.whole(0), VectorOf(s.e, dims)}, with);
  s.results = {MakeArray(outputs[0], s.operand(0).dims), MakeArray(s.e.Cast(outputs[1], dtype), dims)};
}

}  // namespace plateau::core::stablehlo
