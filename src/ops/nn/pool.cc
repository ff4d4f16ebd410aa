// The largest or the mean of each window, and the gradients of both.
#include <limits>

#include "base/pace.h"
#include "ops/nn/window.h"
#include "ops/nn/window_shapes.h"

namespace plateau::core {
namespace {

enum class Pooled { kMax, kAverage };

// Calls `visit(index in the output, taps, shift)` for each element. Its inputs are at `shift` from the taps.
template <class Visit>
void ForEachWindow(KernelContext& c, const Windows& windows, const Visit& visit, Sharing sharing = Sharing::kShared) {
  windows.ForEachRun(
      c,
      [&](const PixelRun& run) {
        for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
          for (int64_t channel = 0; channel < windows.channels; ++channel) {
            visit((run.first_pixel + pixel) * windows.channels + channel, run.taps, pixel * run.input_step + channel);
          }
        }
      },
      sharing);
}

// The place of the first of the largest elements of a window, or -1 if it is all padding.
template <class T>
int64_t FindLargest(const T* images, std::span<const simd::Tap> taps, int64_t shift) {
  int64_t best = -1;
  for (const simd::Tap& tap : taps) {
    if (best < 0 || images[tap.input + shift] > images[best]) best = tap.input + shift;
  }
  return best;
}

template <Pooled kKind, class T>
void Pool(KernelContext& c, const WindowOptions& options, const Spatial& size) {
  const Windows windows(options, c.Input(0).shape(), size);
  WriteImages<T>(c, windows.OutputShape(windows.channels), options.format, [&](T* out) {
    const T* images = ChannelsLast<T>(c, c.Input(0), options.format);
    if constexpr (std::is_same_v<T, float>) {
      windows.ForEachRun(c, [&](const PixelRun& run) {
        (kKind == Pooled::kMax ? simd::PoolMax : simd::PoolAverage)(
            {images, run.taps, run.input_step, run.pixels, windows.channels, out + run.first_pixel * windows.channels});
      });
    } else {
      ForEachWindow(c, windows, [&](int64_t i, std::span<const simd::Tap> taps, int64_t shift) {
        T total = kKind == Pooled::kMax ? std::numeric_limits<T>::lowest() : 0;
        for (const simd::Tap& tap : taps) {
          total =
              kKind == Pooled::kMax ? std::max(total, images[tap.input + shift]) : total + images[tap.input + shift];
        }
        out[i] = kKind == Pooled::kMax ? total : total / static_cast<T>(taps.size());
      });
    }
  });
}

// The size of the window if MaxPool is to pool groups of channels instead of pixels, or else 0.
int64_t ChannelWindow(const ImageFormat& format, std::span<const int64_t> ksize, std::span<const int64_t> strides) {
  if (format.channels_first || ksize.size() != 4 || ksize[3] <= 1) return 0;
  const int64_t expected[] = {1, 1, 1, ksize[3]};
  if (!std::ranges::equal(ksize, expected) || !std::ranges::equal(strides, expected)) {
    throw Unimplemented("pooling across channels takes a window and strides of {}", ListToString(expected));
  }
  return ksize[3];
}

template <class T>
void PoolChannels(KernelContext& c, int64_t window) {
  const Tensor& input = c.Input(0, "input", 4);
  if (input.dim(3) % window != 0)
    throw Unimplemented("a window of {} does not divide {} channels", window, input.dim(3));
  const T* group = input.Values<T>().data();
  for (T& largest : Paced(c.Output<T>(0, input.shape().WithLastDim(input.dim(3) / window)))) {
    largest = *std::max_element(group, group + window);
    group += window;
  }
}

template <Pooled kKind, int kSpatialRank>
Kernel PreparePool(const Attrs& attrs) {
  using List = std::conditional_t<kKind == Pooled::kMax, SignedTypes, FloatTypes>;
  const ImageFormat format = ImageFormat::Of(attrs, kSpatialRank);
  if (kKind == Pooled::kMax && kSpatialRank == 2) {
    if (const int64_t window = ChannelWindow(format, attrs.Ints("ksize"), attrs.Ints("strides")); window > 0) {
      return ForTypes<List>(attrs.Type("T"), [window]<class T>(KernelContext& c) { PoolChannels<T>(c, window); });
    }
  }
  const Spatial size = format.PickFactors(attrs.Ints("ksize"), "ksize");
  return ForTypes<List>(attrs.Type("T"), [size, options = WindowOptions(attrs, format)]<class T>(KernelContext& c) {
    Pool<kKind, T>(c, options, size);
  });
}

Kernel PrepareMaxPoolV2(const Attrs& attrs) {
  const WindowOptions padding(attrs, ImageFormat::Of(attrs, 2));
  return ForTypes<SignedTypes>(attrs.Type("T"), [padding]<class T>(KernelContext& c) {
    const std::span<const int64_t> ksize = c.Indices(1), strides = c.Indices(2);
    if (const int64_t window = ChannelWindow(padding.format, ksize, strides); window > 0)
      return PoolChannels<T>(c, window);
    WindowOptions options = padding;
    options.strides = options.format.PickFactors(strides, "strides");
    Pool<Pooled::kMax, T>(c, options, options.format.PickFactors(ksize, "ksize"));
  });
}

Kernel PrepareMaxPoolWithArgmax(const Attrs& attrs) {
  const WindowOptions options(attrs, ImageFormat());
  const Spatial size = options.format.PickFactors(attrs.Ints("ksize"), "ksize");
  const bool counts_batch = attrs.Bool("include_batch_in_index");
  const DType index_type = attrs.Type("Targmax");
  return ForTypes<SignedTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Windows windows(options, input.shape(), size);
    const Shape shape = windows.OutputShape(windows.channels);
    const std::span<int64_t> places = c.Scratch<int64_t>(shape.size());
    WriteImages<T>(c, shape, options.format, [&](T* out) {
      const T* images = input.Values<T>().data();
      const int64_t period = counts_batch ? input.size() : input.size() / windows.batch;
      ForEachWindow(c, windows, [&](int64_t i, std::span<const simd::Tap> taps, int64_t shift) {
        const int64_t place = FindLargest(images, taps, shift);
        out[i] = place < 0 ? std::numeric_limits<T>::lowest() : images[place];
        places[i] = place < 0 ? place : place % period;
      });
    });
    c.SetIndexOutput(1, index_type, shape, places);
  });
}

// The dilation of morphology: the largest sum of a pixel and its weight.
Kernel PrepareDilation(const Attrs& attrs) {
  return ForTypes<SignedTypes>(
      attrs.Type("T"), [options = WindowOptions(attrs, ImageFormat())]<class T>(KernelContext& c) {
        const Tensor& filter = c.Input(1, "filter", 3);
        const Windows windows(options, c.Input(0).shape(), {1, filter.dim(0), filter.dim(1)});
        if (filter.dim(2) != windows.channels)
          throw InvalidArgument("filter: expected {} channels, got shape {}", windows.channels, filter.shape());
        WriteImages<T>(c, windows.OutputShape(windows.channels), options.format, [&](T* out) {
          const T *images = c.Input(0).Values<T>().data(), *weights = filter.Values<T>().data();
          ForEachWindow(c, windows, [&](int64_t i, std::span<const simd::Tap> taps, int64_t shift) {
            const int64_t channel = i % windows.channels;
            T best = std::numeric_limits<T>::lowest();
            for (const simd::Tap& tap : taps)
              best = std::max(best, WrappingAdd(images[tap.input + shift], weights[tap.filter + channel]));
            out[i] = best;
          });
        });
      });
}

template <Pooled kKind, int kSpatialRank>
Kernel PreparePoolGradient(const Attrs& attrs) {
  const WindowOptions declared(attrs, ImageFormat::Of(attrs, kSpatialRank));
  const bool has_window_inputs = !attrs.Has("ksize");
  const Spatial declared_size =
      has_window_inputs ? Spatial() : declared.format.PickFactors(attrs.Ints("ksize"), "ksize");
  return ForTypes<FloatTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    WindowOptions options = declared;
    if (has_window_inputs) options.strides = options.format.PickFactors(c.Indices(4), "strides");
    const Spatial size = has_window_inputs ? options.format.PickFactors(c.Indices(3), "ksize") : declared_size;
    const Shape shape = kKind == Pooled::kMax ? c.Input(0).shape() : c.ShapeInput(0, "orig_input_shape");
    const Windows windows(options, shape, size);
    const Tensor& gradient = c.Input(kKind == Pooled::kMax ? 2 : 1);
    if (kKind == Pooled::kMax && c.Input(0).dtype() != gradient.dtype()) ThrowUnsupportedDType(c.Input(0).dtype());
    if (gradient.shape() != windows.OutputShape(windows.channels)) {
      throw InvalidArgument("grad: expected shape {}, got {}", windows.OutputShape(windows.channels), gradient.shape());
    }
    WriteImages<T>(c, shape, options.format, [&](T* out) {
      PacedFillN(out, shape.size(), T{0});
      if (gradient.size() == 0) return;
      const T* values = ChannelsLast<T>(c, gradient, options.format);
      const T* images = kKind == Pooled::kMax ? ChannelsLast<T>(c, c.Input(0), options.format) : nullptr;

      ForEachWindow(
          c, windows,
          [&](int64_t i, std::span<const simd::Tap> taps, int64_t shift) {
            if (kKind == Pooled::kAverage) {
              for (const simd::Tap& tap : taps) out[tap.input + shift] += values[i] / static_cast<T>(taps.size());
            } else if (!taps.empty()) {
              out[FindLargest(images, taps, shift)] += values[i];
            }
          },
          Sharing::kCallerOnly);
    });
  });
}

using enum Pooled;

template <int kRank>
void PoolShape(ShapeContext& c) {
  c.SetAll(Dims(kRank, kUnknown));
  const bool has_attrs = c.input_count() == 1;
  c.SetAll(AfterSliding(c.attrs(), c.DimsOf(0, kRank), has_attrs ? c.attrs().Ints("ksize") : c.Integers(1),
                        has_attrs ? c.attrs().Ints("strides") : c.Integers(2)));
}

constexpr OpDef kOps[] = {
    {"MaxPool",
     "input: T -> output: T; T = float32, ksize, strides, padding, explicit_paddings = [], data_format = 'NHWC'",
     PreparePool<kMax, 2>, kWidens, PoolShape<4>},
    {"MaxPoolV2", "input: T, ksize: int32, strides: int32 -> output: T; T = float32, padding, data_format = 'NHWC'",
     PrepareMaxPoolV2, kWidens, PoolShape<4>},
    {"MaxPool3D", "input: T -> output: T; ksize, strides, padding, data_format = 'NDHWC'", PreparePool<kMax, 3>,
     kWidensHalves, PoolShape<5>},
    {"MaxPoolWithArgmax",
     "input: T -> output: T, argmax: Targmax; ksize, strides, Targmax = int64, padding, include_batch_in_index = false",
     PrepareMaxPoolWithArgmax, kWidens, PoolShape<4>},
    {"AvgPool", "value: T -> output: T; ksize, strides, padding, data_format = 'NHWC'", PreparePool<kAverage, 2>,
     kWidensHalves, PoolShape<4>},
    {"AvgPool3D", "input: T -> output: T; ksize, strides, padding, data_format = 'NDHWC'", PreparePool<kAverage, 3>,
     kWidensHalves, PoolShape<5>},
    {"Dilation2D", "input: T, filter: T -> output: T; strides, rates, padding", PrepareDilation, kWidens,
     shapes::OfRanks<4>},
    {"MaxPoolGrad",
     "orig_input: T, orig_output: T, grad: T -> output: T; ksize, strides, padding, explicit_paddings = [], "
     "data_format = 'NHWC', T = float32",
     PreparePoolGradient<kMax, 2>, kWidensHalves, shapes::Like<0>},
    {"MaxPoolGradV2",
     "orig_input: T, orig_output: T, grad: T, ksize: int32, strides: int32 -> output: T; padding, data_format = "
     "'NHWC', T = float32",
     PreparePoolGradient<kMax, 2>, kWidensHalves, shapes::Like<0>},
    {"MaxPool3DGrad",
     "orig_input: TInput, orig_output: TInput, grad: T -> output: T; ksize, strides, padding, data_format = 'NDHWC', T "
     "= float32, TInput = float32",
     PreparePoolGradient<kMax, 3>, kWidensHalves, shapes::Like<0>},
    {"AvgPool3DGrad", "orig_input_shape: int32, grad: T -> output: T; ksize, strides, padding, data_format = 'NDHWC'",
     PreparePoolGradient<kAverage, 3>, kWidensHalves, shapes::ListedBy<0>},
    {"AvgPoolGrad", "orig_input_shape: int32, grad: T -> output: T; ksize, strides, padding, data_format = 'NHWC'",
     PreparePoolGradient<kAverage, 2>, kWidensHalves, shapes::ListedBy<0>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
