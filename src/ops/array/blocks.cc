// Moving blocks of an image's pixels to and from its depth or its batch, and cutting out patches.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// SpaceToDepth and DepthToSpace: an image and its deep form differ only in the order of six axes.
Kernel PrepareDepthShuffle(const Attrs& attrs) {
  const bool to_depth = attrs.op_name() == "SpaceToDepth";
  const int64_t block = attrs.IntAtLeast("block_size", 2), area = CheckedMultiply(block, block);
  const int format = attrs.Choice("data_format", {"NHWC", "NCHW", "NCHW_VECT_C"});
  if (format == 2) throw Unimplemented("data_format: NCHW_VECT_C is for GPUs");
  return [=, depth_axis = format == 0 ? 3 : 1, y = format == 0 ? 1 : 2](KernelContext& c) {
    const Tensor& input = c.Input(0, "input", 4);
    const int64_t depth = input.dim(depth_axis), height = input.dim(y), width = input.dim(y + 1);
    if (to_depth ? height % block != 0 || width % block != 0 : depth % area != 0) {
      throw InvalidArgument("input: blocks of {} by {} do not divide shape {}", block, block, input.shape());
    }
    int64_t dims[4] = {input.dim(0)};
    dims[depth_axis] = to_depth ? CheckedMultiply(depth, area) : depth / area;
    dims[y] = to_depth ? height / block : CheckedMultiply(height, block);
    dims[y + 1] = to_depth ? width / block : CheckedMultiply(width, block);
    Tensor& output = c.Output(0, input.dtype(), Shape(dims));
    if (output.size() == 0) return;

    const Layout image((to_depth ? input : output).shape()), deep((to_depth ? output : input).shape());
    const int64_t rows = deep[y].count, columns = deep[y + 1].count, channels = image[depth_axis].count;
    const int64_t down = image[y].stride, across = image[y + 1].stride, deeper = deep[depth_axis].stride;
    const Layout in_image(
        0,
        {image[0], {rows, block * down}, {block, down}, {columns, block * across}, {block, across}, image[depth_axis]});
    const Layout in_deep(0, {deep[0],
                             deep[y],
                             {block, block * channels * deeper},
                             deep[y + 1],
                             {block, channels * deeper},
                             {channels, deeper}});
    CopyView(c.run(), input, to_depth ? in_image : in_deep, output, to_depth ? in_deep : in_image);
  };
}

// Of the numbers i in [0, places), those for which `start + i * step` lies in [0, size).
struct Overlap {
  Overlap(int64_t start, int64_t step, int64_t places, int64_t size)
      : first(start < 0 ? DivideRoundingUp(-start, step) : 0),
        count(start < size ? std::max<int64_t>(std::min(places, DivideRoundingUp(size - start, step)) - first, 0) : 0),
        position(count > 0 ? start + first * step : 0) {}

  int64_t first;
  int64_t count;
  int64_t position;  // That of the first.
};

// The blocks of SpaceToBatch and BatchToSpace, and the paddings or crops around each of their axes.
struct Blocks {
  Blocks(KernelContext& c, int64_t square_size) : margins(c.Input(c.input_count() - 1)) {
    if (square_size > 0) c.Input(0, "input", 4);
    sizes = square_size > 0 ? Shape{square_size, square_size} : c.ShapeInput(1, "block_shape");
    if (sizes.size() == 0) throw InvalidArgument("block_shape: expected positive sizes, got {}", sizes);
    RequireMinRank(c.Input(0), "input", sizes.rank() + 1);
    RequireShape(c.Input(c.input_count() - 1), "paddings or crops", {sizes.rank(), 2});
    for (int64_t i = 0; i < margins.size(); ++i) {
      if (margins[i] < 0) throw InvalidArgument("paddings or crops: expected 0 or more, got {}", margins[i]);
    }
  }

  int64_t before(int64_t axis) const { return margins[2 * axis]; }
  int64_t total(int64_t axis) const { return CheckedAdd(margins[2 * axis], margins[2 * axis + 1]); }

  // For each place in a block, calls `visit` with its elements in the image and in the batched form.
  void ForEachPlace(const Shape& image, const Shape& batched,
                    Callback<void(const Layout&, const Layout&)> visit) const {
    if (image.size() == 0) return;
    for (int64_t place = 0; place < sizes.size(); ++place) {
      Layout in_image(image), in_batch(batched);
      in_batch.Select(0, place * image[0], image[0]);
      int64_t rest = place;
      for (int axis = sizes.rank(); axis > 0; --axis) {
        const int64_t size = sizes[axis - 1];
        const Overlap overlap(rest % size - before(axis - 1), size, batched[axis], image[axis]);
        in_image.Select(axis, overlap.position, overlap.count, size);
        in_batch.Select(axis, overlap.first, overlap.count);
        rest /= size;
      }
      visit(in_image, in_batch);
    }
  }

  IndexList margins;
  Shape sizes;
};

int64_t SquareSize(const Attrs& attrs) { return attrs.Has("block_size") ? attrs.IntAtLeast("block_size", 2) : 0; }

Kernel PrepareSpaceToBatch(const Attrs& attrs) {
  return [square_size = SquareSize(attrs)](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Blocks blocks(c, square_size);
    Shape shape{CheckedMultiply(input.dim(0), blocks.sizes.size())};
    for (int axis = 0; axis < blocks.sizes.rank(); ++axis) {
      const int64_t padded = CheckedAdd(input.dim(axis + 1), blocks.total(axis));
      if (padded % blocks.sizes[axis] != 0) {
        throw InvalidArgument("blocks of {} do not divide the padded size {}", blocks.sizes[axis], padded);
      }
      shape.Append(padded / blocks.sizes[axis]);
    }
    shape.Extend(input.shape().Slice(shape.rank(), input.rank()));
    Tensor& output =
        shape.size() == input.size() ? c.Output(0, input.dtype(), shape) : c.ZeroOutput(0, input.dtype(), shape);
    blocks.ForEachPlace(input.shape(), shape, [&](const Layout& in_image, const Layout& in_batch) {
      CopyView(c.run(), input, in_image, output, in_batch);
    });
  };
}

Kernel PrepareBatchToSpace(const Attrs& attrs) {
  return [square_size = SquareSize(attrs)](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Blocks blocks(c, square_size);
    if (input.dim(0) % blocks.sizes.size() != 0) {
      throw InvalidArgument("blocks of shape {} do not divide a batch of {}", blocks.sizes, input.dim(0));
    }
    Shape shape{input.dim(0) / blocks.sizes.size()};
    for (int axis = 0; axis < blocks.sizes.rank(); ++axis) {
      shape.Append(CheckedMultiply(input.dim(axis + 1), blocks.sizes[axis]) - blocks.total(axis));
    }
    shape.Extend(input.shape().Slice(shape.rank(), input.rank()));
    Tensor& output = c.Output(0, input.dtype(), shape);
    blocks.ForEachPlace(shape, input.shape(), [&](const Layout& in_image, const Layout& in_batch) {
      CopyView(c.run(), input, in_batch, output, in_image);
    });
  };
}

// The values for the spatial axes, from a list that has a 1 for the batch and for the depth.
Shape SpatialValues(const Attrs& attrs, std::string_view name, int rank) {
  const std::vector<int64_t> values = attrs.Has(name) ? attrs.Ints(name) : std::vector<int64_t>(rank, 1);
  if (std::ssize(values) != rank || values.front() != 1 || values.back() != 1) {
    throw Unimplemented("{}: expected {} values with a 1 at each end, got {}", name, rank, ListToString(values));
  }
  if (*std::min_element(values.begin(), values.end()) < 1) {
    throw OutOfRange("{}: expected positive values, got {}", name, ListToString(values));
  }
  return Shape(std::span(values).subspan(1, rank - 2));
}

Kernel PrepareExtractPatches(const Attrs& attrs) {
  const int rank = attrs.op_name() == "ExtractImagePatches" ? 4 : 5;
  const Shape window = SpatialValues(attrs, "ksizes", rank), strides = SpatialValues(attrs, "strides", rank);
  const Shape rates = SpatialValues(attrs, "rates", rank);
  return [=, same = attrs.Choice("padding", {"VALID", "SAME"}) == 1](KernelContext& c) {
    const Tensor& input = c.Input(0, "input", rank);
    const int64_t depth = input.shape().last();
    Shape shape{input.dim(0)};
    int64_t before[3] = {};
    for (int axis = 0; axis < window.rank(); ++axis) {
      const int64_t size = input.dim(axis + 1), reach = CheckedMultiply(window[axis] - 1, rates[axis]);
      const int64_t count = CheckedAdd(size - (same ? 0 : reach), strides[axis] - 1) / strides[axis];
      if (same && count > 0)
        before[axis] = std::max<int64_t>(CheckedAdd((count - 1) * strides[axis], reach) - (size - 1), 0) / 2;
      shape.Append(count);
    }
    shape.Append(CheckedMultiply(window.size(), depth));
    Tensor& output = same ? c.ZeroOutput(0, input.dtype(), shape) : c.Output(0, input.dtype(), shape);
    for (int64_t place = 0; place < window.size() && shape.size() > 0; ++place) {
      Layout source(input.shape()), target(shape);
      target.Select(rank - 1, place * depth, depth);
      int64_t rest = place;
      for (int axis = window.rank() - 1; axis >= 0; --axis) {
        const Overlap overlap(rest % window[axis] * rates[axis] - before[axis], strides[axis], shape[axis + 1],
                              input.dim(axis + 1));
        source.Select(axis + 1, overlap.position, overlap.count, strides[axis]);
        target.Select(axis + 1, overlap.first, overlap.count);
        rest /= window[axis];
      }
      CopyView(c.run(), input, source, output, target);
    }
  };
}

template <bool kToDepth>
void DepthShape(ShapeContext& c) {
  const int64_t block = c.attrs().Int("block_size"), area = Times(block, block);
  if (c.attrs().Text("data_format") != "NHWC") GiveUp();
  const Dims in = c.DimsOf(0, 4);
  c.Set(kToDepth ? Dims{in[0], Over(in[1], block), Over(in[2], block), Times(in[3], area)}
                 : Dims{in[0], Times(in[1], block), Times(in[2], block), Over(in[3], area)});
}

void SpaceToBatchShape(ShapeContext& c) {
  shapes::OfRankOf(c);
  Dims dims = c.DimsOf(0);
  const Dims block = c.Integers(1), sides = c.Integers(2);
  dims.at(0) = Times(dims.at(0), ProductOf(block));
  for (size_t i = 0; i < block.size(); ++i)
    dims.at(i + 1) = Over(Plus(dims.at(i + 1), Plus(sides.at(2 * i), sides.at(2 * i + 1))), block[i]);
  c.Set(dims);
}

void BatchToSpaceShape(ShapeContext& c) {
  shapes::OfRankOf(c);
  Dims dims = c.DimsOf(0);
  const Dims block = c.Integers(1), sides = c.Integers(2);
  dims.at(0) = Over(dims.at(0), ProductOf(block));
  for (size_t i = 0; i < block.size(); ++i)
    dims.at(i + 1) = Minus(Times(dims.at(i + 1), block[i]), Plus(sides.at(2 * i), sides.at(2 * i + 1)));
  c.Set(dims);
}

constexpr OpDef kOps[] = {
    {"SpaceToDepth", "input: T -> output: T; block_size, data_format = 'NHWC'", PrepareDepthShuffle, kPure,
     DepthShape<true>},
    {"DepthToSpace", "input: T -> output: T; block_size, data_format = 'NHWC'", PrepareDepthShuffle, kPure,
     DepthShape<false>},
    {"SpaceToBatch", "input: T, paddings: Tpaddings -> output: T; Tpaddings = int32, block_size", PrepareSpaceToBatch,
     kPure, shapes::OfRankOf<0>},
    {"SpaceToBatchND",
     "input: T, block_shape: Tblock_shape, paddings: Tpaddings -> output: T; Tblock_shape = int32, Tpaddings = int32",
     PrepareSpaceToBatch, kPure, SpaceToBatchShape},
    {"BatchToSpace", "input: T, crops: Tidx -> output: T; block_size, Tidx = int32", PrepareBatchToSpace, kPure,
     shapes::OfRankOf<0>},
    {"BatchToSpaceND",
     "input: T, block_shape: Tblock_shape, crops: Tcrops -> output: T; Tblock_shape = int32, Tcrops = int32",
     PrepareBatchToSpace, kPure, BatchToSpaceShape},
    {"ExtractImagePatches", "images: T -> patches: T; ksizes, strides, rates, padding", PrepareExtractPatches, kPure,
     shapes::OfRankOf<0>},
    {"ExtractVolumePatches", "input: T -> patches: T; ksizes, strides, padding", PrepareExtractPatches, kPure,
     shapes::OfRankOf<0>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
