// The convolutions that TensorFlow's optimize_for_inference writes. They run as the ops that it made them of.
#include "graph/attr.h"
#include "ops/op.h"
#include "ops/registry.h"

namespace plateau::core {
namespace {

Kernel PreparePart(const Attrs& attrs, std::string_view op, std::initializer_list<AttrMap::Entry> entries) {
  AttrMap part;
  part.Set("T", attrs.Type("T"));
  for (const auto& [name, value] : entries) part.Set(name, value);
  return MakeKernel(*FindOp(op), part, attrs.node_name());
}

// Replaces `images` with the result of a kernel that takes them and one more input.
void Apply(KernelContext& c, const Kernel& kernel, Tensor& images, const Tensor& operand) {
  const std::span<Tensor> inputs = c.ScratchTensors(2);
  inputs[0] = std::move(images);
  inputs[1] = operand;
  images = Tensor();
  kernel.Call(c.run(), inputs, {&images, 1});
  inputs[0].Recycle(c.run().workspace);
}

// Where TensorFlow's kernel does not give what its parts would.
void RequireAgreement(const Tensor& padded, const Tensor& filter, std::span<const int64_t> strides, bool is_valid) {
  if (padded.rank() != 4 || filter.rank() != 4) return;
  if (padded.dim(0) > 1) {
    throw Unimplemented("input: refused {} images, because TensorFlow computes all from the first", padded.dim(0));
  }
  for (int axis = 1; axis <= 2 && is_valid; ++axis) {
    if ((padded.dim(axis) - filter.dim(axis - 1)) % strides[axis] > 2) {
      throw Unimplemented("strides: refused, because TensorFlow shifts windows that leave over 2 pixels unused");
    }
  }
}

Kernel PreparePaddedConv(const Attrs& attrs) {
  std::vector<Kernel> parts;
  if (attrs.Has("resize_align_corners")) {
    // ResizeBilinear works in float32 whatever it is given.
    if (attrs.Type("T") != DType::kFloat32) ThrowUnsupportedDType(attrs.Type("T"));
    parts.push_back(PreparePart(attrs, "ResizeBilinear", {{"align_corners", attrs.Bool("resize_align_corners")}}));
  }
  parts.push_back(PreparePart(attrs, "MirrorPad", {{"mode", attrs.Text("mode")}}));
  parts.push_back(
      PreparePart(attrs, "Conv2D", {{"strides", attrs.Ints("strides")}, {"padding", attrs.Text("padding")}}));
  return [parts = std::move(parts), strides = attrs.Ints("strides"),
          is_valid = attrs.Text("padding") == "VALID"](KernelContext& c) {
    Tensor images = c.TakeInput(0);
    const int last = c.input_count() - 1;
    for (int i = 1; i < last; ++i) Apply(c, parts[i - 1], images, c.Input(i));
    RequireAgreement(images, c.Input(last), strides, is_valid);
    Apply(c, parts.back(), images, c.Input(last));
    c.SetOutput(0, std::move(images));
  };
}

constexpr OpDef kOps[] = {
    {"FusedPadConv2D", "input: T, paddings: int32, filter: T -> output: T; mode, strides, padding", PreparePaddedConv,
     kWidensHalves},
    {"FusedResizeAndPadConv2D",
     "input: T, size: int32, paddings: int32, filter: T -> output: T; resize_align_corners = false, mode, strides, "
     "padding",
     PreparePaddedConv, kWidensHalves},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
