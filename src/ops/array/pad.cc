// Padding with a value, or with the tensor's own reflection.
#include <numeric>

#include "ops/array/combine.h"
#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Input 1: how much to add before and after each axis.
class Paddings {
 public:
  Paddings(KernelContext& c, int rank) : values_(c.Input(1)) {
    RequireShape(c.Input(1), "paddings", {rank, 2});
    for (int64_t i = 0; i < values_.size(); ++i) {
      if (values_[i] < 0) throw InvalidArgument("paddings: expected 0 or more, got {}", values_[i]);
    }
  }

  int64_t before(int axis) const { return values_[int64_t{2} * axis]; }
  int64_t after(int axis) const { return values_[int64_t{2} * axis + 1]; }
  int64_t total(int axis) const { return CheckedAdd(before(axis), after(axis)); }

  Shape Around(const Shape& inner) const {
    Shape shape;
    for (int axis = 0; axis < inner.rank(); ++axis) shape.Append(CheckedAdd(inner[axis], total(axis)));
    return shape;
  }

  // The part of a padded tensor that is inside the padding on its first `axes` axes.
  Layout Inside(const Shape& padded, int axes) const {
    Layout view(padded);
    for (int axis = 0; axis < axes; ++axis) view.Select(axis, before(axis), padded[axis] - total(axis));
    return view;
  }

 private:
  IndexList values_;
};

void ComputePad(KernelContext& c) {
  const Tensor& input = c.Input(0);
  const Paddings paddings(c, input.rank());
  const Tensor value = c.input_count() > 2 ? c.Input(2, "constant_values", 0) : ZeroScalar(input.dtype());
  const Shape shape = paddings.Around(input.shape());
  if (shape.size() == input.size()) return c.SetOutput(0, c.TakeInput(0)).Reshape(shape);

  Tensor& output = c.Output(0, input.dtype(), shape);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t before = paddings.before(axis), after = paddings.after(axis);
    if (before > 0) FillView(c.run(), value, output, paddings.Inside(shape, axis).Select(axis, 0, before));
    if (after > 0)
      FillView(c.run(), value, output, paddings.Inside(shape, axis).Select(axis, shape[axis] - after, after));
  }
  CopyView(c.run(), input, Layout(input.shape()), output, paddings.Inside(shape, input.rank()));
}

// The number of elements at an edge that a reflection leaves out.
int SkippedEdge(const Attrs& attrs) { return attrs.Choice("mode", {"SYMMETRIC", "REFLECT"}); }

Shape MirroredShape(const Shape& shape, const Paddings& paddings, int edge) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (paddings.before(axis) > shape[axis] - edge || paddings.after(axis) > shape[axis] - edge) {
      throw InvalidArgument("paddings: expected at most {} for axis {} of shape {}, got {} and {}", shape[axis] - edge,
                            axis, shape, paddings.before(axis), paddings.after(axis));
    }
  }
  return paddings.Around(shape);
}

void Mirror(const Run& run, const Tensor& input, const Paddings& paddings, int edge, Tensor& output) {
  CopyView(run, input, Layout(input.shape()), output, paddings.Inside(output.shape(), input.rank()));
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const Layout done = paddings.Inside(output.shape(), axis);
    const auto reflect = [&](int64_t from_last, int64_t to_first, int64_t count) {
      CopyView(run, output, Layout(done).Select(axis, from_last, count, -1), output,
               Layout(done).Select(axis, to_first, count));
    };
    const int64_t before = paddings.before(axis), end = before + input.dim(axis);
    reflect(2 * before - 1 + edge, 0, before);
    reflect(end - 1 - edge, end, paddings.after(axis));
  }
}

Kernel PrepareMirrorPad(const Attrs& attrs) {
  return [edge = SkippedEdge(attrs)](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Paddings paddings(c, input.rank());
    Mirror(c.run(), input, paddings, edge, c.Output(0, input.dtype(), MirroredShape(input.shape(), paddings, edge)));
  };
}

// Padding a tensor of positions tells where each element of the gradient came from.
Kernel PrepareMirrorPadGrad(const Attrs& attrs) {
  RequireCombinable(Combine::kAdd, attrs.Type("T"));
  return [edge = SkippedEdge(attrs)](KernelContext& c) {
    const Tensor& gradient = c.Input(0);
    const Paddings paddings(c, gradient.rank());
    Shape shape;
    for (int axis = 0; axis < gradient.rank(); ++axis) shape.Append(gradient.dim(axis) - paddings.total(axis));
    const std::span<int64_t> positions = c.Scratch<int64_t>(shape.size()),
                             origins = c.Scratch<int64_t>(gradient.size());
    std::iota(positions.begin(), positions.end(), int64_t{0});
    Tensor padded = Tensor::Borrow(DType::kInt64, MirroredShape(shape, paddings, edge), origins.data());
    Mirror(c.run(), Tensor::Borrow(DType::kInt64, shape, positions.data()), paddings, edge, padded);
    CombineRows(Combine::kAdd, gradient, {}, c.ZeroOutput(0, gradient.dtype(), shape), origins, 1);
  };
}

void PadShape(ShapeContext& c) {
  if (!c.IsConstant(1)) return shapes::OfRankOf(c);
  const Dims sides = c.Integers(1);
  Dims dims = c.DimsOf(0, static_cast<int>(sides.size() / 2));
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = Plus(dims[axis], Plus(sides[2 * axis], sides[2 * axis + 1]));
  c.Set(dims);
}

constexpr OpDef kOps[] = {
    {"Pad", "input: T, paddings: Tpaddings -> output: T; Tpaddings = int32", Plain<ComputePad>, kPure, PadShape},
    {"PadV2", "input: T, paddings: Tpaddings, constant_values: T -> output: T; Tpaddings = int32", Plain<ComputePad>,
     kPure, PadShape},
    {"MirrorPad", "input: T, paddings: Tpaddings -> output: T; Tpaddings = int32, mode", PrepareMirrorPad, kPure,
     PadShape},
    {"MirrorPadGrad", "input: T, paddings: Tpaddings -> output: T; Tpaddings = int32, mode", PrepareMirrorPadGrad,
     kPure, shapes::OfRankOf<0>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
