// XlaCallModule, and the ops for the shapes of its program. The compiler replaces the call: see src/stablehlo.
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

Kernel PrepareCallModule(const Attrs&) { throw Unimplemented("it runs only in a graph or a function"); }

void ShapesOfResults(ShapeContext& c) {
  int output = 0;
  for (const PartialShape& shape : c.attrs().DeclaredShapes("Sout")) c.Output(output++).shape = shape;
}

Kernel PrepareArgument(const Attrs& attrs) {
  return [shape = attrs.DeclaredShape("shape")](KernelContext& c) {
    if (!shape.Admits(c.Input(0).shape()))
      throw InvalidArgument("the module takes an input of shape {}, got {}", shape, c.Input(0).shape());
    c.SetOutput(0, c.TakeInput(0));
  };
}

Kernel PrepareDimension(const Attrs& attrs) {
  return [axis = static_cast<int>(attrs.Int("axis"))](KernelContext& c) {
    const int64_t size = c.Input(0).dim(axis);
    if (size > INT32_MAX) throw InvalidArgument("a dimension of {} does not fit in int32", size);
    c.Output<int32_t>(0, {})[0] = static_cast<int32_t>(size);
  };
}

// In the message, {0} stands for the first value.
Kernel PrepareAssertion(const Attrs& attrs) {
  return [message = attrs.Text("message")](KernelContext& c) {
    if (c.Scalar<bool>(0, "condition")) return;
    std::string text = message;
    for (int i = 1; i < c.input_count(); ++i) {
      const std::string mark = fmt::format("{{{}}}", i - 1), value = fmt::format("{}", c.Index(i, "value"));
      for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + value.size()))
        text.replace(at, mark.size(), value);
    }
    throw InvalidArgument("{}", text);
  };
}

void PassFirst(KernelContext& c) { c.SetOutput(0, c.TakeInput(0)); }

constexpr OpDef kOps[] = {
    {"XlaCallModule",
     "args: Tin -> output: Tout; version, module, Sout, dim_args_spec = [], platforms = [], function_list = [], "
     "has_token_input_output = false, disabled_checks = []",
     PrepareCallModule, kStateful, ShapesOfResults},
    {"_XlaArgument", "input: T -> output: T; shape", PrepareArgument},
    {"XlaSharding", "input: T -> output: T; sharding = '', unspecified_dims = []", Plain<PassFirst>, kForwardsInputs},
    // Weights within a loop, with the packed form that a fused layer takes in their place.
    {"_XlaPacked", "weights: float32, packed: variant -> output: float32", Plain<PassFirst>},
    {"_XlaDimension", "input: T -> size: int32; axis", PrepareDimension},
    {"_XlaAssert", "condition: bool, values: T ->; message", PrepareAssertion, kStateful},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
