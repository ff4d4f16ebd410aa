// Ops that supply a value or hand one on.
#include "graph/attr.h"
#include "ops/op.h"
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

Kernel PrepareInlined(const Attrs&) { throw Unimplemented("a call runs only within a graph, where it is inlined"); }

constexpr OpDef kOps[] = {
    {"Const", "-> output: dtype; value", PrepareConst},
    {"HostConst", "-> output: dtype; value", PrepareConst},
    {"Placeholder", "-> output: dtype; shape = shape(?)", PreparePlaceholder, kStateful},
    {"PlaceholderV2", "-> output: dtype; shape", PreparePlaceholder, kStateful},
    {"PlaceholderWithDefault", "input: dtype -> output: dtype; shape", Plain<Forward>, kForwardsInputs},
    {"NoOp", "->", Plain<Forward>},
    {"Identity", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"IdentityN", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"RefIdentity", "input: Ref(T) -> output: Ref(T)", Plain<Forward>, kForwardsInputs},
    {"StopGradient", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"PreventGradient", "input: T -> output: T; message = ''", Plain<Forward>, kForwardsInputs},
    {"GuaranteeConst", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"DebugGradientIdentity", "input: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"PartitionedCall", "args: Tin -> output: Tout; f, config = '', config_proto = '', executor_type = ''",
     PrepareInlined, kStateful},
    {"StatefulPartitionedCall", "args: Tin -> output: Tout; f, config = '', config_proto = '', executor_type = ''",
     PrepareInlined, kStateful},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
