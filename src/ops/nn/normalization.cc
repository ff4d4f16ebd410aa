// Batch normalisation and local response normalisation.
#include "ops/nn/normalization.h"

#include <cmath>

#include "base/pace.h"
#include "ops/math/work.h"
#include "ops/nn/window.h"
#include "ops/shape_rules.h"
#include "simd/binary.h"

namespace plateau::core {
namespace {

template <class T>
const T* ChannelInput(const KernelContext& c, int i, std::string_view name, int64_t channels) {
  const Tensor& input = c.Input(i, name, 1);
  if (input.size() != channels) throw InvalidArgument("{}: expected {} elements, got {}", name, channels, input.size());
  return input.Values<T>().data();
}

ChannelScales Fold(KernelContext& c, int first_input, const float* mean, const float* variance, int64_t channels,
                   float epsilon) {
  const float* gamma = ChannelInput<float>(c, first_input, "scale", channels);
  const float* beta = ChannelInput<float>(c, first_input + 1, "offset", channels);
  float* scale = c.Scratch<float>(2 * channels).data();
  float* offset = scale + channels;
  simd::Zip(simd::Binary::kAdd, {variance, 0, 1}, {&epsilon, 0, 0}, scale, 1, channels);
  simd::Map(simd::Unary::kRsqrt, scale, scale, channels);
  simd::Zip(simd::Binary::kMultiply, scale, gamma, scale, channels);
  simd::Zip(simd::Binary::kMultiply, mean, scale, offset, channels);
  simd::Zip(simd::Binary::kSubtract, beta, offset, offset, channels);
  return {scale, offset};
}

// Images as [outer, channels, inner].
struct ChannelView {
  int64_t outer;
  int64_t channels;
  int64_t inner;
};

ChannelView ViewChannels(const Shape& shape, bool channels_first) {
  if (shape.rank() != 4 && shape.rank() != 5) throw InvalidArgument("x: expected rank 4 or 5, got shape {}", shape);
  const int axis = channels_first ? 1 : shape.rank() - 1;
  return {shape.Product(0, axis), shape[axis], shape.Product(axis + 1, shape.rank())};
}

// Calls `visit(index, channel)` for each element.
template <class Visit>
void ForEachElement(const ChannelView& view, const Visit& visit) {
  Pace pace;
  for (int64_t index = 0; index < view.outer * view.channels * view.inner;) {
    pace.Step();
    for (const int64_t channel : Paced(view.channels)) {
      for ([[maybe_unused]] const int64_t i : Paced(view.inner)) visit(index++, channel);
    }
  }
}

// The sum over each channel of `term(index, channel)`, divided by `divisor`.
template <class Term>
void SumChannels(KernelContext& c, const ChannelView& view, double divisor, std::span<float> out, const Term& term) {
  const std::span<double> sums = c.Scratch<double>(view.channels);
  PacedFill(sums, 0);
  ForEachElement(view, [&](int64_t index, int64_t channel) { sums[channel] += term(index, channel); });
  for (const int64_t i : Paced(view.channels)) out[i] = static_cast<float>(sums[i] / divisor);
}

// Measures the batch. Outputs 1 and 2 are the running statistics, and 3 and 4 those of the batch alone.
ChannelScales MeasureBatch(KernelContext& c, const ChannelView& view, float epsilon, float weight) {
  const Shape shape{view.channels};
  const std::span<float> mean = c.Output<float>(3, shape), variance = c.Output<float>(4, shape);
  const std::span<const float> x = c.Input(0).Values<float>();
  const auto count = static_cast<float>(view.outer * view.inner);
  SumChannels(c, view, count, mean, [&](int64_t i, int64_t) { return x[i]; });
  SumChannels(c, view, count, variance,
              [&](int64_t i, int64_t channel) { return (x[i] - mean[channel]) * (x[i] - mean[channel]); });

  const float unbias = count / std::max(count - 1, 1.0f);
  const float* old_mean = weight == 1 ? nullptr : ChannelInput<float>(c, 3, "mean", view.channels);
  const float* old_variance = weight == 1 ? nullptr : ChannelInput<float>(c, 4, "variance", view.channels);
  const std::span<float> new_mean = c.Output<float>(1, shape), new_variance = c.Output<float>(2, shape);
  for (const int64_t i : Paced(view.channels)) {
    new_mean[i] = weight * mean[i] + (weight == 1 ? 0 : (1 - weight) * old_mean[i]);
    new_variance[i] = weight * unbias * variance[i] + (weight == 1 ? 0 : (1 - weight) * old_variance[i]);
  }
  if (count == 0) {  // Only the running statistics of an empty batch are NaN.
    PacedFill(mean, 0.0f);
    PacedFill(variance, 0.0f);
  }
  return Fold(c, 1, mean.data(), variance.data(), view.channels, epsilon);
}

void ApplyScales(KernelContext& c, const ChannelView& view, const ChannelScales& scales) {
  const Tensor& input = c.Input(0);
  const float* x = input.Values<float>().data();
  float* y = c.OutputOver(0, DType::kFloat32, input.shape(), 0).MutableValues<float>().data();
  if (input.size() == 0) return;
  const int64_t size = view.channels * view.inner;
  ShareIfLarge(c.run(), view.outer, size, [&](int64_t begin, int64_t end) {
    if (view.inner == 1)
      return simd::ScaleColumns(x + begin * size, scales.scale, scales.offset, y + begin * size, end - begin, size);
    for (int64_t at = begin * size; at < end * size; at += size) {
      simd::Zip(simd::Binary::kMultiply, {x + at, view.inner, 1}, {scales.scale, 1, 0}, y + at, view.channels,
                view.inner);
      simd::Zip(simd::Binary::kAdd, {y + at, view.inner, 1}, {scales.offset, 1, 0}, y + at, view.channels, view.inner);
    }
  });
}

void RequireFloats(const Attrs& attrs) {
  for (const std::string_view name : {"T", "U"}) {
    if (attrs.Has(name) && attrs.Type(name) != DType::kFloat32) ThrowUnsupportedDType(attrs.Type(name));
  }
}

Kernel PrepareFusedBatchNorm(const Attrs& attrs) {
  RequireFloats(attrs);
  return [channels_first = ImageFormat::Of(attrs, 2).channels_first, training = attrs.Bool("is_training"),
          epsilon = attrs.Float("epsilon"), weight = attrs.Float("exponential_avg_factor")](KernelContext& c) {
    const ChannelView view = ViewChannels(c.Input(0).shape(), channels_first);
    ApplyScales(c, view,
                training ? MeasureBatch(c, view, epsilon, weight) : FoldBatchNorm(c, 1, view.channels, epsilon));
    if (!training) {
      for (int i = 1; i <= 4; ++i) c.SetOutput(i, c.Input(i % 2 == 1 ? 3 : 4));
    }
    if (c.output_count() > 5) c.Output<float>(5, Shape())[0] = 0;
  };
}

Kernel PrepareBatchNormGradient(const Attrs& attrs) {
  RequireFloats(attrs);
  return [channels_first = ImageFormat::Of(attrs, 2).channels_first, training = attrs.Bool("is_training"),
          epsilon = attrs.Float("epsilon")](KernelContext& c) {
    const Shape& shape = c.Input(1).shape();
    const ChannelView view = ViewChannels(shape, channels_first);
    if (c.Input(0).shape() != shape)
      throw InvalidArgument("y_backprop: expected shape {}, got {}", shape, c.Input(0).shape());
    const std::span<const float> dy = c.Input(0).Values<float>(), x = c.Input(1).Values<float>();
    const float* scale = ChannelInput<float>(c, 2, "scale", view.channels);
    const float* mean = ChannelInput<float>(c, 3, "reserve_space_1", view.channels);
    const float* variance = ChannelInput<float>(c, 4, "reserve_space_2", view.channels);
    const std::span<float> whitening = c.Scratch<float>(view.channels);
    for (const int64_t i : Paced(view.channels)) whitening[i] = 1 / std::sqrt(variance[i] + epsilon);
    const auto normalized = [&](int64_t i, int64_t channel) { return (x[i] - mean[channel]) * whitening[channel]; };

    const std::span<float> dx = c.Output<float>(0, shape), dscale = c.Output<float>(1, {view.channels}),
                           doffset = c.Output<float>(2, {view.channels});
    SumChannels(c, view, 1, dscale, [&](int64_t i, int64_t channel) { return dy[i] * normalized(i, channel); });
    SumChannels(c, view, 1, doffset, [&](int64_t i, int64_t) { return dy[i]; });
    const auto count = static_cast<float>(view.outer * view.inner);
    ForEachElement(view, [&](int64_t i, int64_t channel) {
      const float through_statistics =
          training ? (doffset[channel] + normalized(i, channel) * dscale[channel]) / count : 0;
      dx[i] = (dy[i] - through_statistics) * scale[channel] * whitening[channel];
    });
    for (const int unused : {3, 4}) c.Output<float>(unused, {0});
  };
}

Kernel PrepareGlobalNormalization(const Attrs& attrs) {
  const float epsilon = attrs.Float("variance_epsilon");
  return ForTypes<FloatTypes>(
      attrs.Type("T"), [epsilon, scales = attrs.Bool("scale_after_normalization")]<class T>(KernelContext& c) {
        const Tensor& input = c.Input(0, "t", 4);
        const int64_t channels = input.dim(3);
        const T *mean = ChannelInput<T>(c, 1, "m", channels), *variance = ChannelInput<T>(c, 2, "v", channels);
        const T* beta = ChannelInput<T>(c, 3, "beta", channels);
        const T* gamma = scales ? ChannelInput<T>(c, 4, "gamma", channels) : nullptr;
        const std::span<T> factors = c.Scratch<T>(channels), y = c.Output<T>(0, input.shape());
        for (const int64_t i : Paced(channels)) factors[i] = (scales ? gamma[i] : 1) / std::sqrt(variance[i] + epsilon);
        const std::span<const T> x = input.Values<T>();
        Pace pace;
        for (int64_t first = 0; first < input.size(); first += channels) {
          pace.Step();
          for (const int64_t i : Paced(channels)) y[first + i] = (x[first + i] - mean[i]) * factors[i] + beta[i];
        }
      });
}

Kernel PrepareLocalResponse(const Attrs& attrs) {
  RequireFloats(attrs);
  return [radius = attrs.IntAtLeast("depth_radius", 0), bias = attrs.Float("bias"), alpha = attrs.Float("alpha"),
          beta = attrs.Float("beta")](KernelContext& c) {
    const Tensor& input = c.Input(0, "input", 4);
    const std::span<float> output = c.Output<float>(0, input.shape());
    if (output.empty()) return;
    const int64_t channels = input.dim(3), reach = std::min(radius, channels);
    ShareIfLarge(c.run(), input.size() / channels, CheckedMultiply(channels, 2 * reach + 8),
                 [&](int64_t begin, int64_t end) {
                   const float* x = input.Values<float>().data() + begin * channels;
                   float* y = output.data() + begin * channels;
                   const int64_t size = (end - begin) * channels;
                   Pace pace;
                   for (int64_t first = 0; first < size; first += channels) {
                     pace.Step();
                     for (const int64_t i : Paced(channels)) {
                       if (reach > 1000) CheckDeadline();
                       float sum = 0;
                       for (int64_t j = std::max<int64_t>(0, i - reach); j < std::min(channels, i + reach + 1); ++j)
                         sum += x[first + j] * x[first + j];
                       y[first + i] = bias + alpha * sum;
                     }
                   }
                   const float power = -beta;
                   simd::Map(simd::Unary::kLog, y, y, size);
                   simd::Zip(simd::Binary::kMultiply, {y, 0, 1}, {&power, 0, 0}, y, 1, size);
                   simd::Map(simd::Unary::kExp, y, y, size);
                   simd::Zip(simd::Binary::kMultiply, x, y, y, size);
                 });
  };
}

Kernel PrepareLocalResponseGradient(const Attrs& attrs) {
  RequireFloats(attrs);
  return [radius = attrs.IntAtLeast("depth_radius", 0), bias = attrs.Float("bias"), alpha = attrs.Float("alpha"),
          beta = attrs.Float("beta")](KernelContext& c) {
    const Shape& shape = c.Input(0, "input_grads", 4).shape();
    if (c.Input(1).shape() != shape || c.Input(2).shape() != shape)
      throw InvalidArgument("expected images of shape {}, got {} and {}", shape, c.Input(1).shape(),
                            c.Input(2).shape());
    const std::span<const float> dy = c.Input(0).Values<float>(), x = c.Input(1).Values<float>(),
                                 y = c.Input(2).Values<float>();
    const std::span<float> dx = c.ZeroOutput(0, DType::kFloat32, shape).MutableValues<float>();
    if (dx.empty()) return;
    const int64_t channels = shape[3], reach = std::min(radius, channels);
    ShareIfLarge(c.run(), shape.size() / channels, CheckedMultiply(channels, 4 * reach + 100),
                 [&](int64_t begin, int64_t end) {
                   for (const int64_t i : Paced(begin * channels, end * channels)) {
                     if (reach > 1000) CheckDeadline();
                     const int64_t pixel = i - i % channels;
                     const int64_t first = std::max(pixel, i - reach), last = std::min(pixel + channels - 1, i + reach);
                     float squares = 0;
                     for (int64_t j = first; j <= last; ++j) squares += x[j] * x[j];
                     const float norm = bias + alpha * squares, pull = -2 * alpha * beta * y[i] / norm * dy[i];
                     for (int64_t j = first; j <= last; ++j) dx[j] += pull * x[j];
                     dx[i] += std::pow(norm, -beta) * dy[i];
                   }
                 });
  };
}

void BatchNormShape(ShapeContext& c) {
  shapes::Like(c);
  for (const int statistic : {1, 2}) c.Set(statistic, c.DimsOf(1, 1));
}

constexpr OpDef kOps[] = {
    {"FusedBatchNorm",
     "x: T, scale: T, offset: T, mean: T, variance: T -> y: T, batch_mean: T, batch_variance: T, reserve_space_1: T, "
     "reserve_space_2: T; epsilon = 1e-04, exponential_avg_factor = 1.0, data_format = 'NHWC', is_training = true",
     PrepareFusedBatchNorm, kWidensHalves, BatchNormShape},
    {"FusedBatchNormV2",
     "x: T, scale: U, offset: U, mean: U, variance: U -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, "
     "reserve_space_2: U; epsilon = 1e-04, exponential_avg_factor = 1.0, data_format = 'NHWC', is_training = true",
     PrepareFusedBatchNorm, kWidensHalves, BatchNormShape},
    {"FusedBatchNormV3",
     "x: T, scale: U, offset: U, mean: U, variance: U -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, "
     "reserve_space_2: U, reserve_space_3: U; epsilon = 1e-04, exponential_avg_factor = 1.0, data_format = 'NHWC', "
     "is_training = true",
     PrepareFusedBatchNorm, kWidensHalves, BatchNormShape},
    {"BatchNormWithGlobalNormalization",
     "t: T, m: T, v: T, beta: T, gamma: T -> result: T; variance_epsilon, scale_after_normalization",
     PrepareGlobalNormalization, kWidensHalves, shapes::Like<0>},
    {"FusedBatchNormGrad",
     "y_backprop: T, x: T, scale: T, reserve_space_1: T, reserve_space_2: T -> x_backprop: T, scale_backprop: T, "
     "offset_backprop: T, reserve_space_3: T, reserve_space_4: T; epsilon = 1e-04, data_format = 'NHWC', is_training = "
     "true",
     PrepareBatchNormGradient, kWidensHalves, shapes::Like<0>},
    {"FusedBatchNormGradV2",
     "y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U -> x_backprop: T, scale_backprop: U, "
     "offset_backprop: U, reserve_space_3: U, reserve_space_4: U; epsilon = 1e-04, data_format = 'NHWC', is_training = "
     "true",
     PrepareBatchNormGradient, kWidensHalves, shapes::Like<0>},
    {"FusedBatchNormGradV3",
     "y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U -> x_backprop: "
     "T, scale_backprop: U, offset_backprop: U, reserve_space_4: U, reserve_space_5: U; epsilon = 1e-04, data_format = "
     "'NHWC', is_training = true",
     PrepareBatchNormGradient, kWidensHalves, shapes::Like<0>},
    {"LRN", "input: T -> output: T; depth_radius = 5, bias = 1.0, alpha = 1.0, beta = 0.5, T = float32",
     PrepareLocalResponse, kWidensHalves, shapes::Like<0>},
    {"LRNGrad",
     "input_grads: T, input_image: T, output_image: T -> output: T; depth_radius = 5, bias = 1.0, alpha = 1.0, beta = "
     "0.5, T = float32",
     PrepareLocalResponseGradient, kWidensHalves, shapes::Like<0>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace

ChannelScales FoldBatchNorm(KernelContext& c, int first_input, int64_t channels, float epsilon) {
  const float* mean = ChannelInput<float>(c, first_input + 2, "mean", channels);
  return Fold(c, first_input, mean, ChannelInput<float>(c, first_input + 3, "variance", channels), channels, epsilon);
}

}  // namespace plateau::core
