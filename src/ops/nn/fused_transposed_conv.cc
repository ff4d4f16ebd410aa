// The step that the compiler makes of a transposed convolution and the element-wise ops after it.
//
// Each pixel of the input is multiplied by the filter, which gives a patch, and the patches are added to the output.
#include "ops/nn/conv_backprop.h"
#include "ops/nn/fused_terms.h"
#include "resource/packed_matrix.h"
#include "simd/scatter.h"

namespace plateau::core {
namespace {

// `convolution` is the one whose gradient this is, so its output is the input here. Pixels are counted over the batch.
void AddPatches(const Convolution& convolution, int64_t first, int64_t count, const float* patches, float* out) {
  simd::Scattered stretches[128];
  size_t size = 0;
  convolution.ForEachStretch(0, first, count, [&](int64_t at, int64_t place, int64_t length) {
    if (place >= 0) stretches[size++] = {at, place, length};
    if (size == std::size(stretches)) simd::AddScattered({stretches, std::exchange(size, 0)}, patches, out);
  });
  simd::AddScattered({stretches, size}, patches, out);
}

void FinishImages(const simd::Epilogue& epilogue, float* out, int64_t first, int64_t pixels, int64_t channels) {
  const int64_t band = DivideRoundingUp(4096, channels);
  for (int64_t pixel = first; pixel < first + pixels; pixel += band) {
    CountWork(band * channels);
    simd::ApplyEpilogue(epilogue.At(pixel * channels, 0), out + pixel * channels, out + pixel * channels,
                        std::min(band, first + pixels - pixel), channels);
  }
}

// Patches overlap, so a worker takes whole images. Small ones go together, to pay for a pass over the weights.
void ConvolveImagesTransposed(KernelContext& c, const Convolution& convolution, const float* images,
                              const simd::Panels& weights, float* out, const simd::Epilogue& epilogue) {
  const int64_t depth = convolution.output_channels, pixels = convolution.output_pixels() / convolution.batch;
  const int64_t out_pixels = convolution.axes[1].input * convolution.axes[2].input, channels = convolution.channels;
  const int64_t band = convolution.BandRows(), together = std::max<int64_t>(1, band / pixels);
  const int64_t parts = DivideRoundingUp(convolution.batch, together);
  const bool shares_products = parts < c.run().threads || c.run().threads == 1;
  float* scratch = c.Scratch<float>((shares_products ? 1 : c.run().threads) * band * weights.width).data();
  const auto compute = [&](int worker, int64_t begin, int64_t end) {
    float* patches = scratch + worker * band * weights.width;
    for (int64_t image = begin * together; image < std::min(convolution.batch, end * together); image += together) {
      const int64_t count = std::min(together, convolution.batch - image), last = (image + count) * pixels;
      PacedFillN(out + image * out_pixels * channels, count * out_pixels * channels, 0.0f);
      for (int64_t first = image * pixels; first < last; first += band) {
        CheckDeadline();
        const auto rows = Matrix<float>::Dense(images + first * depth, std::min(band, last - first), depth);
        shares_products ? MultiplyPanels(c.run(), rows, weights, patches, weights.width)
                        : simd::Multiply(rows, weights, patches, weights.width);
        AddPatches(convolution, first, rows.rows, patches, out);
      }
      FinishImages(epilogue, out, image * out_pixels, count * out_pixels, channels);
    }
  };
  shares_products ? compute(0, 0, parts)
                  : c.run().ParallelForWorkers(parts, together * pixels * weights.width * (depth / 8 + 1), compute);
}

Kernel PrepareFusedTransposed(const Attrs& attrs) {
  return [window = WindowOptions(attrs, ImageFormat()), terms = FusedTerms(attrs)](KernelContext& c) {
    const Tensor& images = c.Input(0, "out_backprop", 4);
    const PackedMatrix& filter = c.Input(1).As<PackedMatrix>();
    const Shape shape = TransposedOutputShape(c.ShapeInput(c.input_count() - 1, "input_sizes"), images.shape(),
                                              filter.source_shape(), window.format);
    const Convolution convolution(window, shape, filter.source_shape());
    RequireGradientShape(images, convolution);
    terms.Apply(c, shape, 1, [&](float* out, const simd::Epilogue& epilogue) {
      c.CountFlops(convolution.flops());
      if (convolution.groups == 1 && images.size() > 0)
        return ConvolveImagesTransposed(c, convolution, images.Values<float>().data(), filter.panels(), out, epilogue);
      c.NoteSlowPath("the weights of a grouped convolution are unpacked on each call");
      ConvolveTransposed(c, convolution, images.Values<float>().data(),
                         filter.Unpack(c.run().account()).Values<float>().data(), out, shape.size());
      FinishImages(epilogue, out, 0, shape.size() / shape.last(), shape.last());
    });
  };
}

constexpr OpDef kOps[] = {
    {"_Conv2DTranspose",
     "input: float32, filter: variant, operands: N * float32, sizes: int32 -> output: float32; strides, padding, "
     "explicit_paddings, dilations, terms, epsilon = 0.0, activation = '', alpha = 0.2",
     PrepareFusedTransposed},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
