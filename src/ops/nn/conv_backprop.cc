// Gradients of convolutions. Those for the input are also the transposed convolutions of decoders.
#include "ops/nn/conv_backprop.h"

#include "base/pace.h"
#include "ops/scratch_scope.h"
#include "ops/shape_rules.h"
#include "simd/binary.h"

namespace plateau::core {
namespace {

template <class T>
void Accumulate(T* sums, const T* values, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    simd::Zip(simd::Binary::kAdd, sums, values, sums, count);
  } else {
    for (const int64_t i : Paced(count)) sums[i] = WrappingAdd(sums[i], values[i]);
  }
}

const Tensor& OutputGradient(const KernelContext& c, const Convolution& convolution) {
  RequireGradientShape(c.Input(2), convolution);
  return c.Input(2);
}

// The gradient of one group's outputs, a row for each pixel.
template <class T>
Matrix<T> GroupRows(const Convolution& convolution, const T* gradient, int64_t group) {
  return {gradient + group * convolution.group_outputs(), convolution.output_pixels(), convolution.group_outputs(),
          convolution.output_channels, 1};
}

template <class T>
void WriteInputGradient(KernelContext& c, const WindowOptions& options, const Shape& shape, const Shape& filter_shape) {
  const Convolution convolution(options, shape, filter_shape);
  const Tensor& gradient = OutputGradient(c, convolution);
  WriteImages<T>(c, shape, options.format, [&](T* images) {
    const T* values = gradient.size() == 0 ? nullptr : ChannelsLast<T>(c, gradient, options.format);
    ConvolveTransposed(c, convolution, values, c.Input(1).Values<T>().data(), images, shape.size());
  });
}

// How input 0 gives the shape of the result.
enum class ShapeBy { kSizes, kExample };

template <int kSpatialRank, ShapeBy kShapeBy>
Kernel PrepareInputGradient(const Attrs& attrs) {
  const WindowOptions options(attrs, ImageFormat::Of(attrs, kSpatialRank));
  return ForTypes<Types<float, double, int32_t>>(attrs.Type("T"), [options]<class T>(KernelContext& c) {
    const Shape& filter = c.Input(1, "filter", kSpatialRank + 2).shape();
    Shape shape = kShapeBy == ShapeBy::kSizes ? c.ShapeInput(0, "input_sizes") : c.Input(0).shape();
    if (kSpatialRank == 2)
      shape = TransposedOutputShape(shape, c.Input(2, "out_backprop", 4).shape(), filter, options.format);
    WriteInputGradient<T>(c, options, shape, filter);
  });
}

Kernel PrepareDepthwiseInputGradient(const Attrs& attrs) {
  const WindowOptions options(attrs, ImageFormat::Of(attrs, 2));
  return ForTypes<FloatTypes>(attrs.Type("T"), [options]<class T>(KernelContext& c) {
    const Shape shape = c.ShapeInput(0, "input_sizes");
    WriteInputGradient<T>(c, options, shape, Convolution::GroupedFilter(options, shape, c.Input(1).shape()));
  });
}

template <int kSpatialRank, bool kDepthwise = false>
Kernel PrepareFilterGradient(const Attrs& attrs) {
  const WindowOptions options(attrs, ImageFormat::Of(attrs, kSpatialRank));
  return ForTypes<FloatTypes>(attrs.Type("T"), [options]<class T>(KernelContext& c) {
    const Shape &input = c.Input(0).shape(), shape = c.ShapeInput(1, "filter_sizes");
    const Convolution convolution(options, input,
                                  kDepthwise ? Convolution::GroupedFilter(options, input, shape) : shape);
    const T* gradient = ChannelsLast<T>(c, OutputGradient(c, convolution), options.format);
    T* filter = c.ZeroOutput(0, kDTypeOf<T>, shape).template MutableValues<T>().data();
    if (c.Input(2).size() == 0) return;
    const T* images = ChannelsLast<T>(c, c.Input(0), options.format);
    const int64_t band = convolution.BandRows(), patch_size = convolution.patch_size();
    T* patches = c.Scratch<T>(band * patch_size).data();
    T* product = c.Scratch<T>(shape.size()).data();
    for (int64_t first = 0; first < convolution.output_pixels(); first += band) {
      const int64_t count = std::min(band, convolution.output_pixels() - first);
      for (const int64_t group : Paced(convolution.groups)) {
        CheckDeadline();
        const ScratchScope scope(c.run().workspace);
        convolution.GatherPatches(images, group, first, count, patches);
        RightOperand<T>(c, GroupRows(convolution, gradient, group).Rows(first, first + count), patch_size)
            .Multiply(c.run(), Matrix<T>::Dense(patches, count, patch_size).Transposed(),
                      product + group * convolution.group_outputs(), convolution.output_channels);
      }
      Accumulate(filter, product, shape.size());
    }
  });
}

// The sizes may be only the height and the width.
void InputGradientShape(ShapeContext& c) {
  c.Set(Dims(4, kUnknown));
  if (c.Lengths(0).size() == 4) c.Set(c.Lengths(0));
}

constexpr OpDef kOps[] = {
    {"Conv2DBackpropInput",
     "input_sizes: int32, filter: T, out_backprop: T -> output: T; strides, use_cudnn_on_gpu = true, padding, "
     "explicit_paddings = [], data_format = 'NHWC', dilations = [1, 1, 1, 1]",
     PrepareInputGradient<2, ShapeBy::kSizes>, kWidensHalves, InputGradientShape},
    {"Conv3DBackpropInput",
     "input: T, filter: T, out_backprop: T -> output: T; strides, padding, dilations = [1, 1, 1, 1, 1]",
     PrepareInputGradient<3, ShapeBy::kExample>, kWidensHalves, shapes::Like<0>},
    {"Conv3DBackpropInputV2",
     "input_sizes: Tshape, filter: T, out_backprop: T -> output: T; strides, padding, data_format = 'NDHWC', dilations "
     "= [1, 1, 1, 1, 1], Tshape = int32",
     PrepareInputGradient<3, ShapeBy::kSizes>, kWidensHalves, shapes::ListedBy<0>},
    {"DepthwiseConv2dNativeBackpropInput",
     "input_sizes: int32, filter: T, out_backprop: T -> output: T; strides, padding, explicit_paddings = [], "
     "data_format = 'NHWC', dilations = [1, 1, 1, 1]",
     PrepareDepthwiseInputGradient, kWidensHalves, shapes::ListedBy<0>},
    {"Conv2DBackpropFilter",
     "input: T, filter_sizes: int32, out_backprop: T -> output: T; strides, use_cudnn_on_gpu = true, padding, "
     "explicit_paddings = [], data_format = 'NHWC', dilations = [1, 1, 1, 1]",
     PrepareFilterGradient<2>, kWidensHalves, shapes::ListedBy<1>},
    {"Conv3DBackpropFilterV2",
     "input: T, filter_sizes: int32, out_backprop: T -> output: T; strides, padding, data_format = 'NDHWC', dilations "
     "= [1, 1, 1, 1, 1]",
     PrepareFilterGradient<3>, kWidensHalves, shapes::ListedBy<1>},
    {"DepthwiseConv2dNativeBackpropFilter",
     "input: T, filter_sizes: int32, out_backprop: T -> output: T; strides, padding, explicit_paddings = [], "
     "data_format = 'NHWC', dilations = [1, 1, 1, 1]",
     PrepareFilterGradient<2, true>, kWidensHalves, shapes::ListedBy<1>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace

Shape TransposedOutputShape(const Shape& sizes, const Shape& gradient, const Shape& filter, const ImageFormat& format) {
  if (sizes.rank() != 2 || filter.rank() != 4) return sizes;
  return sizes.WithAxisInserted(0, gradient[0]).WithAxisInserted(format.channel_axis(), filter[2]);
}

void RequireGradientShape(const Tensor& gradient, const Convolution& convolution) {
  if (gradient.shape() != convolution.output_shape())
    throw InvalidArgument("out_backprop: expected shape {}, got {}", convolution.output_shape(), gradient.shape());
}

// Makes the gradient of each band of patches, and adds it to the pixels that the patches came from.
template <class T>
void ConvolveTransposed(KernelContext& c, const Convolution& convolution, const T* gradient, const T* filter, T* images,
                        int64_t size) {
  PacedFillN(images, size, T{0});
  if (convolution.output_shape().size() == 0) return;
  const int64_t band = convolution.BandRows(), patch_size = convolution.patch_size();
  T* patches = c.Scratch<T>(band * patch_size).data();
  for (const int64_t group : Paced(convolution.groups)) {
    const ScratchScope scope(c.run().workspace);
    const Matrix<T> rows = GroupRows(convolution, gradient, group);
    const RightOperand<T> weights(c, convolution.GroupWeights(filter, group).Transposed(), rows.rows);
    for (int64_t first = 0; first < rows.rows; first += band) {
      CheckDeadline();
      const int64_t count = std::min(band, rows.rows - first);
      weights.Multiply(c.run(), rows.Rows(first, first + count), patches, patch_size);
      convolution.ForEachStretch(group, first, count, [&](int64_t at, int64_t source, int64_t length) {
        if (source >= 0) Accumulate(images + source, patches + at, length);
      });
    }
  }
}

template void ConvolveTransposed(KernelContext&, const Convolution&, const float*, const float*, float*, int64_t);

}  // namespace plateau::core
