// Resizing from the one or four nearest pixels, and its gradients.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/pace.h"
#include "ops/image/image_batch.h"
#include "ops/image/resize_grid.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// The two source pixels either side of a pixel of the result, along one axis.
struct Neighbours {
  int64_t before;
  int64_t after;
  float fraction;
};

std::span<const Neighbours> FindNeighbours(KernelContext& c, const ResizeGrid& grid, int64_t from, int64_t to) {
  const std::span<Neighbours> all = c.Scratch<Neighbours>(to);
  const float scale = grid.Scale(from, to);
  for (int64_t i = 0; i < to; ++i) {
    const float source = grid.Source(i, scale), below = std::floor(source);
    all[i] = {ClampIndex(below, from), ClampIndex(std::ceil(source), from), source - below};
  }
  return all;
}

// A count that is known at compile time is what lets the compiler use vectors.
template <int kCount, class T>
void InterpolateFixed(const T* __restrict from, const T* __restrict to, float fraction, float* __restrict out) {
  for (int i = 0; i < kCount; ++i) out[i] = Interpolate(from[i], to[i], fraction);
}

template <class T>
void InterpolateMany(const T* from, const T* to, float fraction, int64_t count, float* out) {
  constexpr int kBlock = 16;
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) InterpolateFixed<kBlock>(from + i, to + i, fraction, out + i);
  for (; i < count; ++i) out[i] = Interpolate(from[i], to[i], fraction);
}

template <class T>
void ResizeRow(const T* row, std::span<const Neighbours> columns, int64_t channels, float* out) {
  if (channels == 3) {
    for (const Neighbours& x : columns) {
      InterpolateFixed<3>(row + x.before * 3, row + x.after * 3, x.fraction, std::exchange(out, out + 3));
    }
    return;
  }
  for (const Neighbours& x : columns) {
    InterpolateMany(row + x.before * channels, row + x.after * channels, x.fraction, channels, out);
    out += channels;
  }
}

// Source rows are resized across first, and the latest two are kept: when enlarging, each serves several rows.
template <class T>
void ResizeBilinear(KernelContext& c, const ResizeGrid& grid, const ImageBatch& from, const T* pixels,
                    const ImageBatch& to, float* out) {
  const std::span<const Neighbours> rows = FindNeighbours(c, grid, from.height, to.height);
  const std::span<const Neighbours> columns = FindNeighbours(c, grid, from.width, to.width);
  const int64_t row_size = to.row_size();
  float* buffers = c.Scratch<float>(CheckedMultiply(row_size, 2 * int64_t{c.run().threads})).data();

  c.run().ParallelForWorkers(to.count * to.height, 4 * row_size, [&](int worker, int64_t begin, int64_t end) {
    struct KeptRow {
      float* values;
      const T* source = nullptr;
    };
    KeptRow upper{buffers + 2 * row_size * worker}, lower{upper.values + row_size};
    const auto load = [&](KeptRow& kept, const T* source) {
      if (std::exchange(kept.source, source) != source) ResizeRow(source, columns, from.channels, kept.values);
    };
    for (int64_t row = begin; row < end; ++row) {
      const Neighbours& y = rows[row % to.height];
      const T* above = pixels + from.Offset(row / to.height, y.before);
      if (lower.source == above) std::swap(upper, lower);
      load(upper, above);
      if (y.after != y.before) load(lower, above + (y.after - y.before) * from.row_size());
      const float* below = y.after != y.before ? lower.values : upper.values;
      InterpolateMany(upper.values, below, y.fraction, row_size, out + row * row_size);
    }
  });
}

Kernel PrepareResizeBilinear(const Attrs& attrs) {
  return [grid = ResizeGrid(attrs)](KernelContext& c) {
    const ImageBatch from = SampledImagesInput(c), to = WithSizeInput(c, 1, "size", from);
    const bool same_size = from.height == to.height && from.width == to.width;
    if (same_size && c.Input(0).dtype() == DType::kFloat32) {
      c.SetOutput(0, c.TakeInput(0));
      return;
    }
    const std::span<float> out = c.Output<float>(0, to.shape());
    if (out.empty()) return;
    VisitPixels(c, [&](const auto* pixels) {
      if (same_size) {
        PacedCopyN(pixels, out.size(), out.data());
      } else {
        ResizeBilinear(c, grid, from, pixels, to, out.data());
      }
    });
  };
}

std::span<const int64_t> FindNearest(KernelContext& c, const ResizeGrid& grid, int64_t from, int64_t to) {
  const std::span<int64_t> all = c.Scratch<int64_t>(to);
  const float scale = grid.Scale(from, to), centre = grid.half_pixel_centers ? 0.5f : 0.0f;
  for (int64_t i = 0; i < to; ++i) {
    const float source = (static_cast<float>(i) + centre) * scale;
    all[i] = ClampIndex(grid.align_corners ? std::round(source) : source, from);
  }
  return all;
}

void GatherPixels(const std::byte* row, std::span<const int64_t> columns, size_t pixel_bytes, std::byte* out) {
  const auto gather = [&](auto bytes) {
    for (const int64_t x : columns) std::memcpy(std::exchange(out, out + bytes), row + x * bytes, bytes);
  };
  // Copies of a constant size are inlined. These are grey and colour pixels, of bytes and of floats.
  if (pixel_bytes == 1) return gather(std::integral_constant<size_t, 1>());
  if (pixel_bytes == 3) return gather(std::integral_constant<size_t, 3>());
  if (pixel_bytes == 4) return gather(std::integral_constant<size_t, 4>());
  if (pixel_bytes == 12) return gather(std::integral_constant<size_t, 12>());
  gather(pixel_bytes);
}

Kernel PrepareResizeNearestNeighbor(const Attrs& attrs) {
  if (!IsPlain(attrs.Type("T"))) ThrowUnsupportedDType(attrs.Type("T"));
  return [grid = ResizeGrid(attrs)](KernelContext& c) {
    const Tensor& images = c.Input(0);
    const ImageBatch from = SampledImagesInput(c), to = WithSizeInput(c, 1, "size", from);
    Tensor& resized = c.Output(0, images.dtype(), to.shape());
    if (resized.size() == 0) return;
    const std::span<const int64_t> rows = FindNearest(c, grid, from.height, to.height);
    const std::span<const int64_t> columns = FindNearest(c, grid, from.width, to.width);
    const size_t element_bytes = ElementSize(images.dtype()), row_bytes = to.row_size() * element_bytes;

    c.run().ParallelFor(to.count * to.height, to.row_size(), [&](int64_t begin, int64_t end) {
      const std::byte* previous = nullptr;
      for (int64_t row = begin; row < end; ++row) {
        const std::byte* source = images.bytes() + from.Offset(row / to.height, rows[row % to.height]) * element_bytes;
        std::byte* out = resized.mutable_bytes() + row * row_bytes;
        if (std::exchange(previous, source) == source) {
          std::memcpy(out, out - row_bytes, row_bytes);
        } else {
          GatherPixels(source, columns, to.channels * element_bytes, out);
        }
      }
    });
  };
}

// Calls `visit(image, y, x, channels)` for each pixel of input 0, the gradient of the resized images.
template <class T, class Visit>
void ForEachGradient(const KernelContext& c, const ImageBatch& resized, const Visit& visit) {
  const T* gradients = c.Input(0).Values<T>().data();
  c.run().ParallelFor(resized.count, 4 * resized.image_size(), [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      for (const int64_t y : Paced(resized.height)) {
        for (const int64_t x : Paced(resized.width)) visit(image, y, x, gradients + resized.Offset(image, y, x));
      }
    }
  });
}

Kernel PrepareBilinearGradient(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [grid = ResizeGrid(attrs)]<class T>(KernelContext& c) {
    const Tensor& original = c.Input(1, "original_image", 4);
    const ImageBatch to = SampledImagesInput(c), from{to.count, original.dim(1), original.dim(2), to.channels};
    const std::span<T> sums = c.ZeroOutput(0, kDTypeOf<T>, from.shape()).template MutableValues<T>();
    if (sums.empty()) return;
    const std::span<const Neighbours> rows = FindNeighbours(c, grid, from.height, to.height);
    const std::span<const Neighbours> columns = FindNeighbours(c, grid, from.width, to.width);
    ForEachGradient<float>(c, to, [&](int64_t image, int64_t row, int64_t column, const float* gradient) {
      const auto add = [&](int64_t y, float y_weight, int64_t x, float x_weight) {
        T* sum = &sums[from.Offset(image, y, x)];
        for (int64_t i = 0; i < to.channels; ++i) sum[i] += gradient[i] * y_weight * x_weight;
      };
      const Neighbours &y = rows[row], &x = columns[column];
      add(y.before, 1 - y.fraction, x.before, 1 - x.fraction);
      add(y.before, 1 - y.fraction, x.after, x.fraction);
      add(y.after, y.fraction, x.before, 1 - x.fraction);
      add(y.after, y.fraction, x.after, x.fraction);
    });
  });
}

Kernel PrepareNearestGradient(const Attrs& attrs) {
  using GradientTypes = Types<float, double, int32_t>;
  return ForTypes<GradientTypes>(attrs.Type("T"), [grid = ResizeGrid(attrs)]<class T>(KernelContext& c) {
    const ImageBatch to = ImagesInput(c), from = WithSizeInput(c, 1, "size", to);
    const std::span<T> sums = c.ZeroOutput(0, kDTypeOf<T>, from.shape()).template MutableValues<T>();
    if (c.Input(0).size() == 0) return;
    const std::span<const int64_t> rows = FindNearest(c, grid, from.height, to.height);
    const std::span<const int64_t> columns = FindNearest(c, grid, from.width, to.width);
    ForEachGradient<T>(c, to, [&](int64_t image, int64_t y, int64_t x, const T* gradient) {
      T* sum = &sums[from.Offset(image, rows[y], columns[x])];
      for (int64_t i = 0; i < to.channels; ++i) sum[i] = WrappingAdd(sum[i], gradient[i]);
    });
  });
}

constexpr OpDef kOps[] = {
    {"ResizeBilinearGrad",
     "grads: float32, original_image: T -> output: T; align_corners = false, half_pixel_centers = false",
     PrepareBilinearGradient, kWidensHalves, shapes::Like<1>},
    {"ResizeNearestNeighborGrad",
     "grads: T, size: int32 -> output: T; align_corners = false, half_pixel_centers = false", PrepareNearestGradient,
     kWidens, shapes::Resized},
    {"ResizeBilinear",
     "images: T, size: int32 -> resized_images: float32; align_corners = false, half_pixel_centers = false",
     PrepareResizeBilinear, kPure, shapes::Resized},
    {"ResizeNearestNeighbor",
     "images: T, size: int32 -> resized_images: T; align_corners = false, half_pixel_centers = false",
     PrepareResizeNearestNeighbor, kPure, shapes::Resized},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
