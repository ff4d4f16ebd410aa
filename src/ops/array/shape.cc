// Ops that read shapes, or change them and leave the elements alone.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/reshaped.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void OutputSizes(KernelContext& c, int output, DType dtype, const Shape& shape, std::span<const int64_t> sizes) {
  if (dtype != DType::kInt32) return c.SetIndexOutput(output, dtype, shape, sizes);
  int32_t* out = c.Output<int32_t>(output, shape).data();
  for (const int64_t size : sizes) {
    if (size > INT32_MAX) throw InvalidArgument("the size {} does not fit in int32", size);
    *out++ = static_cast<int32_t>(size);
  }
}

Kernel PrepareShape(const Attrs& attrs) {
  return [dtype = attrs.Type("out_type")](KernelContext& c) {
    for (int i = 0; i < c.input_count(); ++i) OutputSizes(c, i, dtype, {c.Input(i).rank()}, c.Input(i).shape().dims());
  };
}

Kernel PrepareSize(const Attrs& attrs) {
  return [dtype = attrs.Type("out_type")](KernelContext& c) {
    const int64_t size = c.Input(0).size();
    OutputSizes(c, 0, dtype, {}, {&size, 1});
  };
}

void ComputeRank(KernelContext& c) { c.Output<int32_t>(0, {})[0] = c.Input(0).rank(); }

void OutputReshaped(KernelContext& c, const Shape& shape) { c.SetOutput(0, c.TakeInput(0)).Reshape(shape); }

void ComputeReshape(KernelContext& c) { OutputReshaped(c, Reshaped(c, c.Input(0).shape(), 1)); }

void ComputeExpandDims(KernelContext& c) {
  const Shape& shape = c.Input(0).shape();
  OutputReshaped(c, shape.WithAxisInserted(NormalizeAxis(SingleIndex(c, 1, "dim"), shape.rank() + 1), 1));
}

Kernel PrepareSqueeze(const Attrs& attrs) {
  return [axes = attrs.Ints("squeeze_dims")](KernelContext& c) {
    const Shape& from = c.Input(0).shape();
    uint32_t named = 0;
    for (const int64_t given : axes) {
      const int axis = NormalizeAxis(given, from.rank());
      if (from[axis] != 1)
        throw InvalidArgument("cannot squeeze axis {} of shape {}: expected a size of 1", axis, from);
      named |= 1U << axis;
    }
    Shape shape;
    for (int axis = 0; axis < from.rank(); ++axis) {
      if (axes.empty() ? from[axis] != 1 : (named >> axis & 1) == 0) shape.Append(from[axis]);
    }
    OutputReshaped(c, shape);
  };
}

Kernel PrepareEnsureShape(const Attrs& attrs) {
  return [shape = attrs.DeclaredShape("shape")](KernelContext& c) {
    if (!shape.Admits(c.Input(0).shape()))
      throw InvalidArgument("expected shape {}, got {}", shape, c.Input(0).shape());
    c.SetOutput(0, c.TakeInput(0));
  };
}

Kernel PrepareBitcast(const Attrs& attrs) {
  const DType from = attrs.Type("T"), to = attrs.Type("type");
  const auto from_size = static_cast<int64_t>(ElementSize(from)), to_size = static_cast<int64_t>(ElementSize(to));
  // Most bytes are not a valid bool.
  if (!IsPlain(from) || !IsPlain(to) || from_size == 0 || to_size == 0 || (to == DType::kBool && from != to)) {
    throw InvalidArgument("cannot bitcast {} to {}", from, to);
  }
  return [=](KernelContext& c) {
    Shape shape = c.Input(0).shape();
    if (from_size > to_size) shape.Append(from_size / to_size);
    if (from_size < to_size) {
      if (shape.rank() == 0 || shape.last() != to_size / from_size) {
        throw InvalidArgument("input: expected a last dimension of {}, got shape {}", to_size / from_size, shape);
      }
      shape = shape.Slice(0, shape.rank() - 1);
    }
    const bool aligned = reinterpret_cast<uintptr_t>(c.Input(0).bytes()) % to_size == 0;
    c.SetOutput(0, aligned ? c.TakeInput(0) : Copy(c.run().workspace, c.Input(0))).Bitcast(to, shape);
  };
}

// Calls `visit(axis, a, b)` with the two sizes at each axis of the broadcast of inputs 0 and 1, which are shapes.
void ForBroadcastAxes(KernelContext& c, Callback<void(int64_t axis, int64_t a, int64_t b)> visit) {
  const IndexList first(c.Input(0, "s0", 1)), second(c.Input(1, "s1", 1));
  const int64_t rank = std::max(first.size(), second.size());
  for (const int64_t axis : Paced(rank)) {
    const int64_t a = axis + first.size() < rank ? 1 : first[axis + first.size() - rank];
    const int64_t b = axis + second.size() < rank ? 1 : second[axis + second.size() - rank];
    if (a != b && a != 1 && b != 1) {
      throw InvalidArgument("the shapes {} and {} do not broadcast", ListToString(c.Indices(0)),
                            ListToString(c.Indices(1)));
    }
    visit(axis, a, b);
  }
}

void ComputeBroadcastArgs(KernelContext& c) {
  const std::span<int64_t> dims = c.Scratch<int64_t>(std::max(c.Input(0).size(), c.Input(1).size()));
  ForBroadcastAxes(c, [&](int64_t axis, int64_t a, int64_t b) { dims[axis] = a == 1 ? b : a; });
  c.SetIndexOutput(0, c.Input(0).dtype(), {std::ssize(dims)}, dims);
}

void ComputeBroadcastGradientArgs(KernelContext& c) {
  const std::span<int64_t> axes = c.Scratch<int64_t>(std::max(c.Input(0).size(), c.Input(1).size()));
  for (int side = 0; side < 2; ++side) {
    int64_t count = 0;
    bool same = c.Input(0).size() == c.Input(1).size();
    ForBroadcastAxes(c, [&](int64_t axis, int64_t a, int64_t b) {
      same = same && a == b;
      if ((side == 0 ? a : b) == 1) axes[count++] = axis;
    });
    if (same) count = 0;
    c.SetIndexOutput(side, c.Input(0).dtype(), {count}, axes.first(count));
  }
}

void ShapeShape(ShapeContext& c) {
  for (int i = 0; i < c.output_count(); ++i) {
    c.Set(i, {c.Input(i).shape.rank()});
    if (c.HasRank(i)) c.Output(i).lengths = c.DimsOf(i);
  }
}

void SizeShape(ShapeContext& c) {
  c.Set({});
  c.Output().lengths = Dims{ProductOf(c.DimsOf(0))};
}

void RankShape(ShapeContext& c) {
  c.Set({});
  c.Output().lengths = Dims{c.Input(0).shape.rank()};
}

void ReshapeShape(ShapeContext& c) {
  Dims dims = c.Lengths(1);
  if (const auto open = std::ranges::find(dims, kUnknown); open != dims.end() && c.HasRank(0))
    *open = Over(ProductOf(c.DimsOf(0)), ProductOf(Without(dims, open - dims.begin())));
  c.Set(dims);
  c.Output().lengths = c.Input(0).lengths;
}

void ExpandDimsShape(ShapeContext& c) {
  c.Set(Dims(c.DimsOf(0).size() + 1, kUnknown));
  c.Set(Inserting(c.DimsOf(0), c.Integer(1), 1));
  c.Output().lengths = c.Input(0).lengths;
}

void SqueezeShape(ShapeContext& c) {
  constexpr int64_t kGone = -2;
  Dims dims = c.DimsOf(0);
  const Dims axes = c.attrs().Ints("squeeze_dims");
  if (axes.empty() && std::ranges::count(dims, kUnknown) > 0) GiveUp();
  for (const int64_t axis : axes) At(dims, axis) = kGone;
  std::erase(dims, axes.empty() ? 1 : kGone);
  c.Set(dims);
  c.Output().lengths = c.Input(0).lengths;
}

void EnsuredShape(ShapeContext& c) {
  c.Output().shape = c.Input(0).shape.MergedWith(c.attrs().DeclaredShape("shape")).value_or(PartialShape());
}

void BitcastShape(ShapeContext& c) {
  const auto from = static_cast<int64_t>(ElementSize(c.attrs().Type("T"))),
             to = static_cast<int64_t>(ElementSize(c.attrs().Type("type")));
  c.Set(from == to ? c.DimsOf(0) : from < to ? Without(c.DimsOf(0), -1) : Inserting(c.DimsOf(0), -1, Over(from, to)));
}

constexpr OpDef kOps[] = {
    {"Shape", "input: T -> output: out_type; out_type = int32", PrepareShape, kPure, ShapeShape},
    {"ShapeN", "input: N * T -> output: N * out_type; out_type = int32", PrepareShape, kPure, ShapeShape},
    {"Size", "input: T -> output: out_type; out_type = int32", PrepareSize, kPure, SizeShape},
    {"Rank", "input: T -> output: int32", Plain<ComputeRank>, kPure, RankShape},
    {"Reshape", "tensor: T, shape: Tshape -> output: T; Tshape = int32", Plain<ComputeReshape>, kPure, ReshapeShape},
    {"ExpandDims", "input: T, dim: Tdim -> output: T; Tdim = int32", Plain<ComputeExpandDims>, kPure, ExpandDimsShape},
    {"Squeeze", "input: T -> output: T; squeeze_dims = []", PrepareSqueeze, kPure, SqueezeShape},
    {"EnsureShape", "input: T -> output: T; shape", PrepareEnsureShape, kPure, EnsuredShape},
    {"Bitcast", "input: T -> output: type", PrepareBitcast, kPure, BitcastShape},
    {"BroadcastArgs", "s0: T, s1: T -> r0: T; T = int32", Plain<ComputeBroadcastArgs>, kPure, shapes::OfRanks<1>},
    {"BroadcastGradientArgs", "s0: T, s1: T -> r0: T, r1: T; T = int32", Plain<ComputeBroadcastGradientArgs>, kPure,
     shapes::OfRanks<1, 1>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
