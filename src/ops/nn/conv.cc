// Convolutions in two and three dimensions: plain, grouped and depthwise.
#include "ops/nn/convolution.h"
#include "ops/nn/window_shapes.h"
#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

using ConvolutionTypes = Types<float, double, int32_t>;

template <class T>
Tensor& Convolve(KernelContext& c, const WindowOptions& options, const Tensor& input, const Shape& filter_shape) {
  const Convolution convolution(options, input.shape(), filter_shape);
  return WriteImages<T>(c, convolution.output_shape(), options.format, [&](T* out) {
    c.CountFlops(convolution.flops());
    c.NoteSlowPath("the convolution is not fused, and its weights are not packed ahead of time");
    const T* images = ChannelsLast<T>(c, input, options.format);
    const T* filter = c.Input(1).Values<T>().data();
    if constexpr (std::is_same_v<T, float>) {
      ConvolveFloats(c, convolution, images, filter, out);
    } else {
      const int64_t step = convolution.output_channels;
      for (int64_t group = 0; group < convolution.groups; ++group) {
        const ScratchScope scope(c.run().workspace);
        const RightOperand<T> weights(c, convolution.GroupWeights(filter, group), convolution.output_pixels());
        ForEachBand<T>(
            c, convolution, images, group, [&](const Matrix<T>& patches, int64_t first_pixel, bool may_share) {
              T* band = out + first_pixel * step + group * convolution.group_outputs();
              may_share ? weights.Multiply(c.run(), patches, band, step) : weights.Multiply(patches, band, step);
            });
      }
    }
  });
}

template <int kSpatialRank>
Kernel PrepareConv(const Attrs& attrs) {
  const WindowOptions options(attrs, ImageFormat::Of(attrs, kSpatialRank));
  return ForTypes<ConvolutionTypes>(attrs.Type("T"), [options]<class T>(KernelContext& c) {
    Convolve<T>(c, options, c.Input(0), c.Input(1).shape());
  });
}

Kernel PrepareDepthwise(const Attrs& attrs) {
  const WindowOptions options(attrs, ImageFormat::Of(attrs, 2));
  return ForTypes<FloatTypes>(attrs.Type("T"), [options]<class T>(KernelContext& c) {
    Convolve<T>(c, options, c.Input(0), Convolution::GroupedFilter(options, c.Input(0).shape(), c.Input(1).shape()));
  });
}

// The strides give the rank, and any number of leading axes make up the batch.
Kernel PrepareGeneralConv(const Attrs& attrs) {
  const int64_t spatial_rank = std::ssize(attrs.Ints("strides")) - 2, batch_dims = attrs.IntAtLeast("batch_dims", 0);
  if (spatial_rank < 2 || spatial_rank > kSpatialAxes)
    throw InvalidArgument("strides: expected 4 or 5 values, got {}", spatial_rank + 2);
  const WindowOptions options(attrs, ImageFormat::Of(attrs, static_cast<int>(spatial_rank)));
  return ForTypes<ConvolutionTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    Tensor images = c.Input(0);
    const int batch_rank = images.rank() - options.format.spatial_rank - 1;
    if (batch_rank != batch_dims) {
      throw InvalidArgument("input: expected {} batch axes and {} spatial ones, got shape {}", batch_dims, spatial_rank,
                            images.shape());
    }
    Shape shape = images.shape().Slice(0, batch_rank);
    images.Reshape(images.shape().Slice(batch_rank, images.rank()).WithAxisInserted(0, shape.size()));
    Tensor& output = Convolve<T>(c, options, images, c.Input(1).shape());
    shape.Extend(output.shape().Slice(1, output.rank()));
    output.Reshape(shape);
  });
}

template <int kRank>
void ConvShape(ShapeContext& c) {
  const Dims filter = c.DimsOf(1, kRank);
  const int channel_axis = HasChannelsFirst(c.attrs()) ? 1 : -1;
  const Dims window = Inserting(Inserting(Before(filter, -2), 0, 1), channel_axis, 1);
  const int64_t channels = ProductOf(From(filter, c.attrs().op_name().starts_with("Depthwise") ? -2 : -1));
  c.Set(With(AfterSliding(c.attrs(), c.DimsOf(0, kRank), window, c.attrs().Ints("strides")), channel_axis, channels));
}

constexpr OpDef kOps[] = {
    {"Conv2D",
     "input: T, filter: T -> output: T; strides, use_cudnn_on_gpu = true, padding, explicit_paddings = [], data_format "
     "= 'NHWC', dilations = [1, 1, 1, 1]",
     PrepareConv<2>, kWidensHalves, ConvShape<4>},
    {"Conv3D", "input: T, filter: T -> output: T; strides, padding, data_format = 'NDHWC', dilations = [1, 1, 1, 1, 1]",
     PrepareConv<3>, kWidensHalves, ConvShape<5>},
    {"Conv",
     "input: T, filter: T -> output: T; strides, padding, explicit_paddings = [], data_format = 'CHANNELS_LAST', "
     "dilations = [], batch_dims = 1, groups = 1",
     PrepareGeneralConv, kWidensHalves},
    {"DepthwiseConv2dNative",
     "input: T, filter: T -> output: T; strides, padding, explicit_paddings = [], data_format = 'NHWC', dilations = "
     "[1, 1, 1, 1]",
     PrepareDepthwise, kWidensHalves, ConvShape<4>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
