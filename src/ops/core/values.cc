// Ops that supply a value or hand one on.
#include <algorithm>

#include "graph/attr.h"
#include "ops/function.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/unfed_placeholder.h"

namespace plateau::core {
namespace {

// Decodes on each call and holds nothing, so that a constant is resident only while a plan or a resource uses it.
Kernel PrepareConst(const Attrs& attrs) {
  const TensorAttr& value = attrs.Constant("value");
  if (value.dtype != attrs.Type("dtype"))
    throw InvalidArgument("value: expected {}, got {}", attrs.Type("dtype"), value.dtype);
  return [value](KernelContext& c) { c.SetOutput(0, value.Decode(c.run().AccountFor(Use::kWeights))); };
}

Kernel PreparePlaceholder(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype"), shape = attrs.DeclaredShape("shape"),
          node = std::string(attrs.node_name())](KernelContext&) {
    throw UnfedPlaceholder(InvalidArgument("this placeholder must be fed a {} tensor of shape {}", dtype, shape), node);
  };
}

void Forward(KernelContext& c) {
  for (int i = 0; i < c.output_count(); ++i) c.SetOutput(i, c.TakeInput(i));
}

// For eager execution. In a graph a call is inlined.
Kernel PrepareCall(const Attrs& attrs) {
  std::shared_ptr<const Function> function = attrs.Func("f");
  if (!std::ranges::equal(function->result_types(), attrs.Types("Tout")))
    throw InvalidArgument("Tout: function '{}' gives results of other dtypes", function->name());
  return [function = std::move(function)](KernelContext& c) {
    const std::span<Tensor> arguments = c.ScratchTensors(c.input_count());
    const std::span<Tensor> results = c.ScratchTensors(c.output_count());
    for (int i = 0; i < c.input_count(); ++i) arguments[i] = c.TakeInput(i);
    function->Call(c.run(), arguments, results);
    for (int i = 0; i < c.output_count(); ++i) c.SetOutput(i, std::move(results[i]));
  };
}

constexpr OpDef kOps[] = {
    {"Const", "-> output: dtype; value", PrepareConst},
    {"HostConst", "-> output: dtype; value", PrepareConst},
    {"Placeholder", "-> output: dtype; shape = shape(?)", PreparePlaceholder, kStateful, shapes::Declared},
    {"PlaceholderV2", "-> output: dtype; shape", PreparePlaceholder, kStateful, shapes::Declared},
    {"PlaceholderWithDefault", "input: dtype -> output: dtype; shape", Plain<Forward>, kForwardsInputs,
     shapes::Declared},
    {"NoOp", "->", Plain<Forward>},
    {"Identity", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"IdentityN", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"RefIdentity", "input: Ref(T) -> output: Ref(T)", Plain<Forward>, kForwardsInputs},
    {"StopGradient", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"PreventGradient", "input: T -> output: T; message = ''", Plain<Forward>, kForwardsInputs},
    {"GuaranteeConst", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"DebugGradientIdentity", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"PartitionedCall", "args: Tin -> output: Tout; f, config = '', config_proto = '', executor_type = ''", PrepareCall,
     kStateful},
    {"StatefulPartitionedCall", "args: Tin -> output: Tout; f, config = '', config_proto = '', executor_type = ''",
     PrepareCall, kStateful},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
