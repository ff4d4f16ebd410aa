// The stand-in for an op that Plateau lacks. It lets compilation go on, so that all that is missing is reported at
// once, and so that an op on a branch that is never taken does no harm.
#include "ops/core/op_origins.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

struct Refusal {
  std::string_view prefix;  // Of the op's name.
  std::string_view reason;
};

constexpr std::string_view kRunsPython = "refused, because it runs Python code that a saved model does not contain";
constexpr std::string_view kUsesNetwork = "refused, because a model may not use the network";
constexpr std::string_view kChecksStages =
    "refused, because it checks the stages that TensorFlow's optimiser makes of a pipeline: remove it";
constexpr Refusal kRefusals[] = {
    {"PyFunc", kRunsPython},
    {"EagerPyFunc", kRunsPython},
    {"Rpc", kUsesNetwork},
    {"TryRpc", kUsesNetwork},
    {"RemoteCall", "calling another device, as copy_to_device and prefetch_to_device do, is not supported"},
    {"Send", kUsesNetwork},
    {"Recv", kUsesNetwork},
    {"_Send", kUsesNetwork},
    {"_Recv", kUsesNetwork},
    {"Collective", kUsesNetwork},
    {"Nccl", kUsesNetwork},
    {"DataServiceDataset", kUsesNetwork},
    {"RegisterDataset", kUsesNetwork},
    {"AssertNextDataset", kChecksStages},
    {"ExperimentalAssertNextDataset", kChecksStages},
    {"AssertPrevDataset", kChecksStages},
    {"Abort", "refused, because a model may not end the process"},
};

Kernel PrepareMissing(const Attrs& attrs) {
  for (const Refusal& refusal : kRefusals) {
    if (attrs.Text("op").starts_with(refusal.prefix)) throw Unimplemented("{}", refusal.reason);
  }
  const std::string origin = ExplainOrigin(attrs.Text("op"));
  throw Unimplemented("the op is not supported{}{}", origin.empty() ? "" : ": ", origin);
}

constexpr OpDef kOps[] = {{"_Missing", "->; op", PrepareMissing, kStateful}};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
