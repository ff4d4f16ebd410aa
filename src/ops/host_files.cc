#include "ops/host_files.h"

#include <algorithm>

#include "ops/attr_types.h"
#include "ops/data/stage.h"

namespace plateau::core {

const FileAccess& HostFiles() {
  static const FileAccess& files = *[] {
    auto* all = new FileAccess;
    all->AllowReadingAndWriting("/");
    return all;
  }();
  return files;
}

bool UsesOnlyGivenPaths(const Op& op, const AttrMap& attrs) {
  return op.Has(kStateful) && op.family != kDataFamily && !CallsFunctions(op) &&
         std::ranges::count(op.parsed.InputTypes(attrs), PortType{DType::kString}) > 0;
}

Kernel WithHostFiles(Kernel kernel) {
  return [kernel = std::move(kernel)](KernelContext& c) {
    const std::span<Tensor> inputs = c.ScratchTensors(c.input_count());
    const std::span<Tensor> outputs = c.ScratchTensors(c.output_count());
    for (int i = 0; i < c.input_count(); ++i) inputs[i] = c.TakeInput(i);
    const Run& outer = c.run();
    Run run{outer.workspace, outer.resources,  HostFiles(),        outer.threads,
            outer.observer,  outer.call_depth, outer.is_in_prelude};
    kernel.Call(run, inputs, outputs);
    for (int i = 0; i < c.output_count(); ++i) c.SetOutput(i, std::move(outputs[i]));
    for (Tensor& tensor : inputs) tensor.Recycle(run.workspace);
  };
}

}  // namespace plateau::core
