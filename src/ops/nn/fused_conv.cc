// The convolutions that the compiler makes of a convolution and the element-wise ops after it.
#include "ops/nn/convolution.h"
#include "ops/nn/fused_terms.h"
#include "ops/nn/winograd.h"
#include "resource/packed_matrix.h"

namespace plateau::core {
namespace {

void ConvolvePacked(KernelContext& c, const Convolution& convolution, const float* images, const simd::Panels& weights,
                    float* out, const simd::Epilogue& epilogue) {
  if (TryWinograd(c, convolution, images, weights, out, epilogue)) return;
  if (convolution.groups == 1) return ConvolveGroup(c, convolution, images, 0, weights, out, epilogue);
  // Groups cut across panels.
  c.NoteSlowPath("the weights of a grouped convolution are unpacked on each call");
  float* filter = c.Scratch<float>(convolution.patch_size() * weights.width).data();
  for (int64_t row = 0; row < convolution.patch_size(); ++row) {
    for (int64_t column = 0; column < weights.width; ++column)
      filter[row * weights.width + column] = weights(row, column);
  }
  ConvolveFloats(c, convolution, images, filter, out, epilogue);
}

Shape ShapeOfSums(const Convolution& convolution, bool drops_height) {
  const Shape shape = convolution.output_shape();
  if (!drops_height) return shape;
  if (shape[1] != 1) throw InvalidArgument("cannot squeeze axis 1 of shape {}", shape);
  return shape.WithAxisRemoved(1);
}

Kernel PrepareFusedConv(const Attrs& attrs) {
  return [window = WindowOptions(attrs, ImageFormat()), terms = FusedTerms(attrs),
          drops_height = attrs.Bool("drops_height")](KernelContext& c) {
    const PackedMatrix& filter = c.Input(1).As<PackedMatrix>();
    const Convolution convolution(window, c.Input(0).shape(), filter.source_shape());
    terms.Apply(c, ShapeOfSums(convolution, drops_height), 1, [&](float* out, const simd::Epilogue& epilogue) {
      c.CountFlops(convolution.flops());
      ConvolvePacked(c, convolution, c.Input(0).Values<float>().data(), filter.panels(), out, epilogue);
    });
  };
}

Kernel PrepareFusedDepthwise(const Attrs& attrs) {
  return [window = WindowOptions(attrs, ImageFormat()), terms = FusedTerms(attrs),
          drops_height = attrs.Bool("drops_height")](KernelContext& c) {
    const Tensor &images = c.Input(0), &filter = c.Input(1);
    const Convolution convolution(window, images.shape(),
                                  Convolution::GroupedFilter(window, images.shape(), filter.shape()));
    terms.Apply(c, ShapeOfSums(convolution, drops_height), 1, [&](float* out, const simd::Epilogue& epilogue) {
      c.CountFlops(convolution.flops());
      ConvolveFloats(c, convolution, images.Values<float>().data(), filter.Values<float>().data(), out, epilogue);
    });
  };
}

constexpr OpDef kOps[] = {
    {"_Conv2D",
     "input: float32, filter: variant, operands: N * float32 -> output: float32; strides, padding, explicit_paddings, "
     "dilations, drops_height, terms, epsilon = 0.0, activation = '', alpha = 0.2",
     PrepareFusedConv},
    {"_DepthwiseConv2D",
     "input: float32, filter: float32, operands: N * float32 -> output: float32; strides, padding, explicit_paddings, "
     "dilations, drops_height, terms, epsilon = 0.0, activation = '', alpha = 0.2",
     PrepareFusedDepthwise},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
