#include "ops/widen.h"

#include "ops/convert.h"

namespace plateau::core {

Kernel WrapWideKernel(const OpDef& op, Kernel wide, std::vector<DType> output_types) {
  return [&op, wide = std::move(wide), output_types = std::move(output_types)](KernelContext& c) {
    const std::span<Tensor> inputs = c.ScratchTensors(c.input_count());
    const std::span<Tensor> outputs = c.ScratchTensors(c.output_count());
    for (int i = 0; i < c.input_count(); ++i) {
      const Tensor& input = c.Input(i);
      if (const DType dtype = WidenedType(op, input.dtype()); dtype != input.dtype()) {
        c.NoteSlowPath(IsHalf(input.dtype()) ? "half precision is widened to float32 on each call"
                                             : "small integers are widened to int32 on each call");
        inputs[i] = c.Temporary(dtype, input.shape());
        ConvertElements(input, inputs[i]);
      } else {
        inputs[i] = c.TakeInput(i);
      }
    }
    wide.Call(c.run(), inputs, outputs);
    for (int i = 0; i < c.output_count(); ++i) {
      if (outputs[i].dtype() == output_types[i]) {
        c.SetOutput(i, std::move(outputs[i]));
      } else {
        ConvertElements(outputs[i], c.Output(i, output_types[i], outputs[i].shape()));
      }
    }
    for (Tensor& tensor : inputs) tensor.Recycle(c.run().workspace);
    for (Tensor& tensor : outputs) tensor.Recycle(c.run().workspace);
  };
}

}  // namespace plateau::core
