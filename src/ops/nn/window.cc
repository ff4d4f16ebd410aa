#include "ops/nn/window.h"

namespace plateau::core {
namespace {

// Bounds the work between two looks at the deadline.
constexpr int64_t kLongestRun = 1200;

// Attributes are 32-bit in TensorFlow, which also keeps products of them from overflowing.
void RequireWithin(std::span<const int64_t> values, int64_t lowest, size_t count, std::string_view name) {
  if (values.size() != count || std::ranges::any_of(values, [=](int64_t v) { return v < lowest || v > INT32_MAX; })) {
    throw InvalidArgument("{}: expected {} values of at least {}, got {}", name, count, lowest, ListToString(values));
  }
}

WindowAxis LayWindows(const WindowOptions& options, int axis, int64_t input, int64_t size) {
  const int64_t stride = options.strides[axis], dilation = options.dilations[axis];
  const int64_t extent = CheckedAdd(CheckedMultiply(size - 1, dilation), 1);
  if (input > INT64_MAX / 4 || extent > INT64_MAX / 4) throw InvalidArgument("an image or a window is too large");
  if (options.same_padding) {
    const int64_t output = DivideRoundingUp(input, stride);
    return {input, size, stride, dilation, std::max<int64_t>(0, (output - 1) * stride + extent - input) / 2, output};
  }
  // As in TensorFlow, a window that overhangs by less than two strides gives an empty output instead of an error.
  const int64_t padded = input + options.pad_before[axis] + options.pad_after[axis];
  const int64_t output = (padded - extent + stride) / stride;
  if (output < 0) throw InvalidArgument("a window of {} does not fit a padded image of {}", extent, padded);
  return {input, size, stride, dilation, options.pad_before[axis], output};
}

template <size_t kBytes>
void TransposeEach(const std::byte* from, std::byte* to, int64_t count, int64_t rows, int64_t columns) {
  constexpr int64_t kBand = 16;
  for (int64_t matrix = 0; matrix < count; ++matrix, from += rows * columns * kBytes, to += rows * columns * kBytes) {
    for (int64_t first = 0; first < rows; first += kBand) {
      for (int64_t column = 0; column < columns; ++column) {
        for (int64_t row = first; row < std::min(rows, first + kBand); ++row) {
          std::memcpy(to + (column * rows + row) * kBytes, from + (row * columns + column) * kBytes, kBytes);
        }
      }
    }
  }
}

// Kernels of images see only elements of four and eight bytes.
void TransposeImages(DType dtype, const std::byte* from, std::byte* to, int64_t count, int64_t rows, int64_t columns) {
  (ElementSize(dtype) == 4 ? TransposeEach<4> : TransposeEach<8>)(from, to, count, rows, columns);
}

}  // namespace

ImageFormat ImageFormat::Of(const Attrs& attrs, int spatial_rank) {
  if (!attrs.Has("data_format")) return {spatial_rank, false};
  const int choice = attrs.Choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW", "CHANNELS_LAST", "CHANNELS_FIRST"});
  return {spatial_rank, choice % 2 == 1};
}

Spatial ImageFormat::Pick(std::span<const int64_t> per_axis, int64_t absent) const {
  Spatial result = {absent, absent, absent};
  std::copy_n(per_axis.begin() + (channels_first ? 2 : 1), spatial_rank, result.end() - spatial_rank);
  return result;
}

Spatial ImageFormat::PickFactors(std::span<const int64_t> per_axis, std::string_view name) const {
  RequireWithin(per_axis, 1, rank(), name);
  if (per_axis[0] != 1 || per_axis[channel_axis()] != 1) {
    throw Unimplemented("{}: expected 1 for the batch and the channels, got {}", name, ListToString(per_axis));
  }
  return Pick(per_axis);
}

WindowOptions::WindowOptions(const Attrs& attrs, const ImageFormat& image_format) : format(image_format) {
  if (attrs.Has("strides")) strides = format.PickFactors(attrs.Ints("strides"), "strides");
  for (const std::string_view name : {"dilations", "rates"}) {
    if (attrs.Has(name) && !attrs.Ints(name).empty()) dilations = format.PickFactors(attrs.Ints(name), name);
  }
  const int padding = attrs.Choice("padding", {"VALID", "SAME", "EXPLICIT"});
  same_padding = padding == 1;
  const std::vector<int64_t> pads =
      attrs.Has("explicit_paddings") ? attrs.Ints("explicit_paddings") : std::vector<int64_t>();
  RequireWithin(pads, 0, padding == 2 ? 2 * format.rank() : 0, "explicit_paddings");
  if (pads.empty()) return;
  for (const int side : {0, 1}) {
    int64_t per_axis[kSpatialAxes + 2];
    for (int axis = 0; axis < format.rank(); ++axis) per_axis[axis] = pads[2 * axis + side];
    if (per_axis[0] != 0 || per_axis[format.channel_axis()] != 0) {
      throw InvalidArgument("explicit_paddings: expected 0 for the batch and the channels, got {}", ListToString(pads));
    }
    (side == 0 ? pad_before : pad_after) = format.Pick(per_axis, 0);
  }
}

Windows::Windows(const WindowOptions& options, const Shape& input, const Spatial& size) : format(options.format) {
  if (input.rank() != format.rank())
    throw InvalidArgument("input: expected rank {}, got shape {}", format.rank(), input);
  batch = input[0];
  channels = input[format.channel_axis()];
  const Spatial image = format.Pick(input.dims());
  for (int axis = 0; axis < kSpatialAxes; ++axis) axes[axis] = LayWindows(options, axis, image[axis], size[axis]);
}

Shape Windows::OutputShape(int64_t output_channels) const {
  Shape shape{batch};
  if (format.channels_first) shape.Append(output_channels);
  for (int axis = kSpatialAxes - format.spatial_rank; axis < kSpatialAxes; ++axis) shape.Append(axes[axis].output);
  if (!format.channels_first) shape.Append(output_channels);
  return shape;
}

bool Windows::IsPointwise() const {
  return std::ranges::all_of(
      axes, [](const WindowAxis& axis) { return axis.size == 1 && axis.stride == 1 && axis.output == axis.input; });
}

void Windows::ForEachRun(KernelContext& c, Callback<void(const PixelRun&)> visit, Sharing sharing) const {
  const WindowAxis &depth = axes[0], &height = axes[1], &width = axes[2];
  int64_t most_taps = 1;
  for (const WindowAxis& axis : axes) most_taps = CheckedMultiply(most_taps, std::min(axis.size, axis.input));
  // Room to spare keeps workers out of each other's cache lines.
  const int64_t taps_per_worker = most_taps + 8;
  simd::Tap* all_taps = c.Scratch<simd::Tap>(CheckedMultiply(taps_per_worker, c.run().threads)).data();
  const int64_t cost = CheckedMultiply(width.output * channels, most_taps) / 4 + 1;

  Run run = c.run();
  if (sharing == Sharing::kCallerOnly) run.threads = 1;
  run.ParallelForWorkers(batch * depth.output * height.output, cost, [&](int worker, int64_t begin, int64_t end) {
    simd::Tap* taps = all_taps + worker * taps_per_worker;
    for (int64_t line = begin; line < end; ++line) {
      const int64_t plane = line / height.output, image = plane / depth.output;
      const WindowAxis::Inside z = depth.At(plane % depth.output), y = height.At(line % height.output);
      for (int64_t first = 0, next = 0; first < width.output; first = next) {
        const WindowAxis::Inside x = width.At(first);
        for (next = first + 1; next < std::min(width.output, first + kLongestRun); ++next) {
          if (const WindowAxis::Inside other = width.At(next); other.begin != x.begin || other.end != x.end) break;
        }
        size_t count = 0;
        for (int64_t i = z.begin; i < z.end; ++i) {
          for (int64_t j = y.begin; j < y.end; ++j) {
            const int64_t row =
                (image * depth.input + z.origin + i * depth.dilation) * height.input + y.origin + j * height.dilation;
            for (int64_t k = x.begin; k < x.end; ++k) {
              // Pooling has no filter, and its windows may be so large that the place in one would overflow.
              const int64_t place = WrappingAdd(WrappingMultiply(i * height.size + j, width.size), k);
              taps[count++] = {(row * width.input + x.origin + k * width.dilation) * channels,
                               WrappingMultiply(place, channels)};
            }
          }
        }
        CountWork(std::min<int64_t>(count * channels, kWorkBetweenChecks) * (next - first) / 16);
        visit({{taps, count}, width.stride * channels, line * width.output + first, next - first});
      }
    }
  });
}

const std::byte* ChannelsLastBytes(KernelContext& c, const Tensor& images, const ImageFormat& format) {
  if (!format.channels_first || images.size() == 0) return images.bytes();
  std::byte* moved = c.Scratch<std::byte>(images.byte_size()).data();
  TransposeImages(images.dtype(), images.bytes(), moved, images.dim(0), images.dim(1),
                  images.shape().Product(2, images.rank()));
  return moved;
}

Tensor& WriteImageBytes(KernelContext& c, DType dtype, const Shape& shape, const ImageFormat& format,
                        Callback<void(std::byte*)> compute) {
  Tensor& output = c.Output(0, dtype, shape);
  if (shape.size() == 0) return output;
  if (!format.channels_first) {
    compute(output.mutable_bytes());
    return output;
  }
  std::byte* channels_last = c.Scratch<std::byte>(output.byte_size()).data();
  compute(channels_last);
  TransposeImages(dtype, channels_last, output.mutable_bytes(), shape[0], shape.Product(2, shape.rank()), shape[1]);
  return output;
}

}  // namespace plateau::core
