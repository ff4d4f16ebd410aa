#include "ops/nn/convolution.h"

#include "ops/nn/depthwise.h"
#include "ops/nn/patch_convolution.h"
#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

Spatial WindowOf(const ImageFormat& format, const Shape& filter) {
  if (filter.rank() != format.rank())
    throw InvalidArgument("filter: expected rank {}, got shape {}", format.rank(), filter);
  if (filter.Product(0, filter.rank() - 1) == 0)
    throw InvalidArgument("filter: expected some weights, got shape {}", filter);
  Spatial size = {1, 1, 1};
  std::copy_n(filter.dims().begin(), format.spatial_rank, size.end() - format.spatial_rank);
  return size;
}

}  // namespace

Convolution::Convolution(const WindowOptions& options, const Shape& input, const Shape& filter)
    : Windows(options, input, WindowOf(options.format, filter)),
      group_channels(filter[filter.rank() - 2]),
      output_channels(filter.last()),
      groups(channels / group_channels) {
  if (groups == 0 || channels % group_channels != 0 || output_channels % groups != 0) {
    throw InvalidArgument("a filter of shape {} does not divide {} channels into groups", filter, channels);
  }
}

Shape Convolution::GroupedFilter(const WindowOptions& options, const Shape& input, const Shape& depthwise_filter) {
  if (input.rank() != 4 || depthwise_filter.rank() != 4 ||
      input[options.format.channel_axis()] != depthwise_filter[2]) {
    throw InvalidArgument("expected images and a filter of rank 4 with the same channels, got shapes {} and {}", input,
                          depthwise_filter);
  }
  return {depthwise_filter[0], depthwise_filter[1], 1, depthwise_filter.Product(2, 4)};
}

int64_t Convolution::BandRows() const {
  // A band should fit the second-level cache, but needs some rows to pay for a pass over the weights.
  constexpr int64_t kCachedElements = 48 << 10, kMostElements = 1 << 20, kFewestRows = 96;
  const int64_t rows = std::max(kFewestRows, kCachedElements / std::max(patch_size(), group_outputs()));
  return std::min({rows, kMostElements / patch_size() + 1, output_pixels()});
}

template <class T>
void ForEachBand(KernelContext& c, const Convolution& convolution, const T* images, int64_t group,
                 Callback<void(const Matrix<T>&, int64_t, bool)> multiply) {
  const int64_t pixels = convolution.output_pixels(), patch_size = convolution.patch_size();
  if (convolution.IsPointwise()) {
    return multiply({images + group * patch_size, pixels, patch_size, convolution.channels, 1}, 0, true);
  }
  // Workers take whole bands if there are enough pixels for all of them.
  const int threads = pixels >= 48 * int64_t{c.run().threads} ? c.run().threads : 1;
  const int64_t bands = DivideRoundingUp(DivideRoundingUp(pixels, convolution.BandRows()), threads) * threads;
  const int64_t even_rows = DivideRoundingUp(pixels, bands),
                rows = even_rows < 24 ? even_rows : DivideRoundingUp(even_rows, 6) * 6;
  const ScratchScope scope(c.run().workspace);
  T* scratch = c.Scratch<T>(threads * rows * patch_size).data();
  const auto visit_bands = [&](int worker, int64_t begin, int64_t end) {
    T* patches = scratch + worker * rows * patch_size;
    for (int64_t first = begin * rows; first < std::min(pixels, end * rows); first += rows) {
      CheckDeadline();
      const int64_t count = std::min(rows, pixels - first);
      convolution.GatherPatches(images, group, first, count, patches);
      multiply(Matrix<T>::Dense(patches, count, patch_size), first, threads == 1);
    }
  };
  if (threads == 1) return visit_bands(0, 0, bands);
  c.run().ParallelForWorkers(DivideRoundingUp(pixels, rows), rows * patch_size * (convolution.group_outputs() / 8 + 1),
                             visit_bands);
}

template void ForEachBand(KernelContext&, const Convolution&, const float*, int64_t,
                          Callback<void(const Matrix<float>&, int64_t, bool)>);
template void ForEachBand(KernelContext&, const Convolution&, const double*, int64_t,
                          Callback<void(const Matrix<double>&, int64_t, bool)>);
template void ForEachBand(KernelContext&, const Convolution&, const int32_t*, int64_t,
                          Callback<void(const Matrix<int32_t>&, int64_t, bool)>);

void ConvolveGroup(KernelContext& c, const Convolution& convolution, const float* images, int64_t group,
                   const simd::Panels& weights, float* out, const simd::Epilogue& epilogue) {
  if (TryConvolvePatches(c, convolution, images, weights, out, epilogue)) return;
  const int64_t step = convolution.output_channels, column = group * convolution.group_outputs();
  ForEachBand<float>(
      c, convolution, images, group, [&](const Matrix<float>& patches, int64_t first_pixel, bool may_share) {
        const int64_t offset = first_pixel * step + column;
        if (may_share)
          return MultiplyPanels(c.run(), patches, weights, out + offset, step, epilogue.At(offset, column));
        simd::Multiply(patches, weights, out + offset, step, epilogue.At(offset, column));
      });
}

void ConvolveFloats(KernelContext& c, const Convolution& convolution, const float* images, const float* filter,
                    float* out, const simd::Epilogue& epilogue) {
  if (convolution.group_channels == 1 && convolution.groups > 1)
    return ConvolveDepthwise(c, convolution, images, filter, out, epilogue);
  for (int64_t group = 0; group < convolution.groups; ++group) {
    const ScratchScope scope(c.run().workspace);
    const RightOperand<float> weights(c, convolution.GroupWeights(filter, group), convolution.output_pixels());
    ConvolveGroup(c, convolution, images, group, weights.form(), out, epilogue);
  }
}

}  // namespace plateau::core
