// The targets of custom calls that JAX promises to keep stable, as far as they run on a CPU.
#include <algorithm>

#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

// An entry of whichever dictionary the call keeps its settings in.
const Attribute* FindSetting(const Site& s, std::string_view name) {
  for (const std::string_view holder :
       {"backend_config", "mhlo.backend_config", "mhlo.attributes", "tf.backend_config", "composite_attributes"}) {
    const Attribute* settings = s.op.Find(holder);
    if (const Attribute* found = settings == nullptr ? nullptr : settings->Find(name)) return found;
  }
  return nullptr;
}

int64_t Setting(const Site& s, std::string_view name) {
  const Attribute* setting = FindSetting(s, name);
  if (setting == nullptr) throw InvalidArgument("the setting '{}' is missing", name);
  return setting->integer;
}

const Region& CalledBody(const Site& s) {
  return s.lowering.Function(s.Attr("called_computations").items.at(0)->bytes);
}

Dim ScalarOperand(Site& s, size_t operand) { return ElementsOf(s.e, s.operand(operand)).at(0); }

void LowerShapeAssertion(Site& s) {
  if (s.whole(0)->value == 1 || !s.lowering.checks_shapes) return;
  Ports values;
  for (const Array& value : s.OperandsFrom(1)) values.push_back(Whole(s.e, value));
  const With with = With().Types("T", values).Text("message", s.Attr("error_message").bytes);
  values.insert(values.begin(), s.whole(0));
  s.e.Charge(s.Attr("error_message").bytes.size());
  s.e.EmitEffect("_XlaAssert", values, with);
}

void LowerCallback(Site& s) {
  const Attribute* ordered = FindSetting(s, "has_token_input_output");
  const size_t tokens = ordered != nullptr && ordered->integer != 0 ? 1 : 0;
  Ports inputs;
  for (const Array& x : s.OperandsFrom(tokens)) inputs.push_back(Whole(s.e, x));
  std::vector<DType> dtypes;
  for (size_t i = tokens; i < s.op.results.size(); ++i) dtypes.push_back(s.type(i).dtype);
  With with = With()
                  .Types("Tin", inputs)
                  .Types("Tout", dtypes)
                  .Func("f", s.lowering.callbacks().at(Setting(s, "called_index")));
  with.Bool("_XlaMustCompile", true);  // TensorFlow compiles the function together with the module.
  if (tokens > 0) s.Give(s.operand(0));
  for (const Port port : s.e.EmitEffect("StatefulPartitionedCall", inputs, with))
    s.Give(s.e.Emit("_XlaArgument", {port}, With().Dims("shape", s.type(s.results.size()).dims)));
}

// XLA ranks floats in their total order, in which NaN is the largest.
void LowerTopK(Site& s) {
  Emitter& e = s.e;
  const DType dtype = s.operand(0).dtype();
  const Dim k = s.operands.size() > 1 ? ScalarOperand(s, 1) : Dim{Setting(s, "k")};
  const Port keys =
      IsFloat(dtype) ? OrderKey(e, s.whole(0)) : e.Cast(s.whole(0), dtype == DType::kBool ? DType::kInt32 : dtype);
  const Ports best = e.EmitAll("TopKV2", {keys, ScalarOf(e, k, DType::kInt32)});
  Dims dims = s.operand(0).dims;
  dims.at(dims.size() - 1) = k;
  s.results = {MakeArray(IsFloat(dtype) ? FromOrderKey(e, best[0], dtype) : e.Cast(best[0], dtype), dims),
               MakeArray(best[1], dims)};
}

// On a CPU it is exact.
void LowerApproximateTopK(Site& s) {
  const size_t count = s.op.results.size();
  const int64_t axis = Setting(s, "reduction_dim");
  Dims limits = s.operand(0).dims;
  const int64_t declared = s.type().dims.at(axis);
  limits.at(axis) = declared != kDynamic ? Dim{declared} : ScalarOperand(s, 2 * count);
  for (const Array& sorted : Sorted(s, s.OperandsFrom(0, count), axis, CalledBody(s)))
    s.Give(Sliced(s.e, sorted, Dims(limits.size(), {0}), limits, Integers(limits.size(), 1), s.type().dims));
}

void LowerDynamicReduceWindow(Site& s) {
  const auto list = [&](size_t i) { return ElementsOf(s.e, s.operand(2 * s.op.results.size() + i)); };
  ReduceWindows(s, CalledBody(s), {list(0), list(1), list(2), list(3), list(4)});
}

// Such as "mhlo.erf", which is TensorFlow's "Erf".
void LowerNamedFunction(Site& s) {
  std::string op(s.Attr(s.op.name == "composite" ? "name" : "call_target_name").bytes.substr(5));
  op.at(0) = static_cast<char>(op.at(0) - 'a' + 'A');
  s.Give(Pointwise(s.e, s.operands, [&](const Ports& x) { return s.e.Emit(op, x); }));
}

void Pass(Site& s) { s.results = s.operands; }

// LAPACK's status, which is zero. Where a factorisation fails, its result is NaN already.
void GiveSuccess(Site& s) {
  const Dims& dims = s.operand(0).dims;
  s.Give(MakeArray(s.e.Scalar(DType::kInt32, 0), DimsAt(dims, Iota(std::ssize(dims) - 2)), {}));
}

void LowerPotrf(Site& s) {
  s.Give(Cholesky(s.e, s.operand(0), Setting(s, "uplo") == 'L'));
  GiveSuccess(s);
}

void LowerTrsm(Site& s) {
  const int64_t change = Setting(s, "trans_x");
  const Array b = s.operands.size() > 2 ? Apply(s.e, "multiply", {s.operand(1), s.operand(2)}) : s.operand(1);
  s.Give(SolveTriangle(
      s.e, s.operand(0), b,
      {Setting(s, "side") == 'L', Setting(s, "uplo") == 'L', change != 'N', change == 'C', Setting(s, "diag") == 'U'}));
}

constexpr Rule kCustomCallRules[] = {
    {"ApproxTopK", LowerApproximateTopK},
    {"LayoutConstraint", Pass},
    {"Sharding", Pass},
    {"annotate_device_placement", Pass},
    {"lapack_cpotrf_ffi", LowerPotrf},
    {"lapack_ctrsm_ffi", LowerTrsm},
    {"lapack_dpotrf_ffi", LowerPotrf},
    {"lapack_dtrsm_ffi", LowerTrsm},
    {"lapack_spotrf_ffi", LowerPotrf},
    {"lapack_strsm_ffi", LowerTrsm},
    {"lapack_zpotrf_ffi", LowerPotrf},
    {"lapack_ztrsm_ffi", LowerTrsm},
    {"mhlo.acos", LowerNamedFunction},
    {"mhlo.acosh", LowerNamedFunction},
    {"mhlo.asin", LowerNamedFunction},
    {"mhlo.asinh", LowerNamedFunction},
    {"mhlo.atanh", LowerNamedFunction},
    {"mhlo.cosh", LowerNamedFunction},
    {"mhlo.erf", LowerNamedFunction},
    {"mhlo.erfc", LowerNamedFunction},
    {"mhlo.sinh", LowerNamedFunction},
    {"mhlo.tan", LowerNamedFunction},
    {"mhlo.top_k", LowerTopK},
    {"mhlo.topk", LowerTopK},
    {"shape_assertion", LowerShapeAssertion},
    {"stablehlo.dynamic_approx_top_k", LowerApproximateTopK},
    {"stablehlo.dynamic_reduce_window", LowerDynamicReduceWindow},
    {"stablehlo.dynamic_rng_bit_generator", [](Site& s) { RandomBits(s, s.Int("rng_algorithm"), s.DimsFrom(1, 1)); }},
    {"stablehlo.dynamic_top_k", LowerTopK},
    {"tf.call_tf_function", LowerCallback},
    {"xla.sdy.FuncResultSharding", Pass},
};

}  // namespace

std::span<const Rule> CustomCallRules() { return kCustomCallRules; }

}  // namespace plateau::core::stablehlo
