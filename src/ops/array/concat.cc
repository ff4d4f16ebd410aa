// Joining tensors along an axis, and cutting one into parts.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Makes output 0 of `count` inputs, whose axes before `axis` are those of `shape`.
void Interleave(KernelContext& c, int first, int count, int axis, const Shape& shape) {
  if (count == 1) return c.SetOutput(0, c.TakeInput(first)).Reshape(shape);
  Tensor& output = c.Output(0, c.Input(first).dtype(), shape);
  if (shape.size() == 0) return;
  const int64_t rows = shape.Product(0, axis), width = shape.Product(axis, shape.rank());
  if (rows == 1) {
    int64_t at = 0;
    for (int i = first; i < first + count; ++i) {
      const Tensor& input = c.Input(i);
      CopyElements(input, 0, output, std::exchange(at, at + input.size()), input.size());
    }
    return;
  }
  // A band of the output stays in the cache while each input fills its columns.
  const int64_t band = rows <= 16 ? 16 : std::max<int64_t>(8192 / width, 16);
  ParallelWrite(c.run(), output, rows, width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += band) {
      int64_t at = row * width;
      for (int i = first; i < first + count; ++i) {
        const Tensor& input = c.Input(i);
        const int64_t columns = input.shape().Product(axis, input.rank());
        CopyRows(input, {row * columns, columns}, output, {at, width}, std::min(band, end - row), columns);
        at += columns;
      }
    }
  });
}

void Concatenate(KernelContext& c, int first, int axis_input) {
  const int count = c.input_count() - 1;
  if (count < 1) throw InvalidArgument("values: expected at least one tensor");
  if (c.Input(axis_input).rank() > 1) throw InvalidArgument("axis: expected a scalar, got {}", c.Input(axis_input));
  const Shape& shape = c.Input(first).shape();
  const int axis = NormalizeAxis(SingleIndex(c, axis_input, "axis"), shape.rank());
  int64_t total = 0;
  for (int i = 0; i < count; ++i) {
    const Shape& other = c.Input(first + i).shape();
    bool fits = other.rank() == shape.rank();
    for (int k = 0; fits && k < shape.rank(); ++k) fits = k == axis || other.dims()[k] == shape.dims()[k];
    if (!fits) throw InvalidArgument("values[{}]: expected shape {} apart from axis {}, got {}", i, shape, axis, other);
    total = CheckedAdd(total, other.dims()[axis]);
  }
  Interleave(c, first, count, axis, shape.WithDim(axis, total));
}

void ComputeConcat(KernelContext& c) { Concatenate(c, 1, 0); }
void ComputeConcatV2(KernelContext& c) { Concatenate(c, 0, c.input_count() - 1); }

Kernel PrepareParallelConcat(const Attrs& attrs) {
  const std::optional<Shape> shape = attrs.DeclaredShape("shape").ToShape();
  if (!shape || shape->rank() == 0 || (*shape)[0] != attrs.IntAtLeast("N", 1)) {
    throw InvalidArgument("shape: expected a known shape with a row for each input, got {}",
                          attrs.DeclaredShape("shape"));
  }
  return [shape = *shape](KernelContext& c) {
    for (int i = 0; i < c.input_count(); ++i) RequireShape(c.Input(i), "values", shape.WithDim(0, 1));
    Interleave(c, 0, c.input_count(), 0, shape);
  };
}

Kernel PreparePack(const Attrs& attrs) {
  return [count = static_cast<int>(attrs.IntAtLeast("N", 1)), given_axis = attrs.Int("axis")](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    const int axis = NormalizeAxis(given_axis, shape.rank() + 1);
    for (int i = 1; i < count; ++i) {
      if (c.Input(i).shape() != shape) {
        throw InvalidArgument("values[{}]: expected shape {}, got {}", i, shape, c.Input(i).shape());
      }
    }
    Interleave(c, 0, count, axis, shape.WithAxisInserted(axis, count));
  };
}

void ComputeConcatOffset(KernelContext& c) {
  if (c.output_count() == 0) return;
  const IndexList first(c.Input(1, "shape", 1));
  const int axis =
      NormalizeAxis(c.Index(0, "concat_dim"), static_cast<int>(std::min<int64_t>(first.size(), INT32_MAX)));
  const std::span<int64_t> offset = c.Scratch<int64_t>(first.size());
  std::fill(offset.begin(), offset.end(), 0);
  for (int i = 0; i < c.output_count(); ++i) {
    const IndexList dims = IndexVector(c, 1 + i, "shape", first.size());
    for (int64_t k = 0; k < dims.size(); ++k) {
      if (k != axis && dims[k] != first[k]) {
        throw InvalidArgument("shape[{}]: expected {} at axis {}, got {}", i, first[k], k, dims[k]);
      }
    }
    c.SetIndexOutput(i, c.Input(1).dtype(), {first.size()}, offset);
    offset[axis] = CheckedAdd(offset[axis], dims[axis]);
  }
}

// Hands out consecutive parts of a tensor along an axis: as views when nothing comes before that axis.
class Cutter {
 public:
  Cutter(KernelContext& c, int input, int axis)
      : c_(c),
        input_(c.Input(input)),
        rows_(input_.shape().Product(0, axis)),
        width_(input_.shape().Product(axis, input_.rank())) {}

  void Cut(int output, const Shape& shape) {
    if (shape.size() == 0) {
      c_.Output(output, input_.dtype(), shape);
    } else if (rows_ == 1 || shape.size() == input_.size()) {
      c_.SetOutput(output, input_).Narrow(column_, shape);
      column_ += shape.size();
    } else {
      Tensor& part = c_.Output(output, input_.dtype(), shape);
      const int64_t columns = shape.size() / rows_;
      ParallelWrite(c_.run(), part, rows_, columns, [&](int64_t begin, int64_t end) {
        CopyRows(input_, {begin * width_ + column_, width_}, part, {begin * columns, columns}, end - begin, columns);
      });
      column_ += columns;
    }
  }

 private:
  KernelContext& c_;
  const Tensor& input_;
  const int64_t rows_;
  const int64_t width_;
  int64_t column_ = 0;
};

Kernel PrepareUnpack(const Attrs& attrs) {
  return [given_axis = attrs.Int("axis")](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    const int axis = NormalizeAxis(given_axis, shape.rank());
    if (shape[axis] != c.output_count()) {
      throw InvalidArgument("value: expected a size of {} at axis {}, got shape {}", c.output_count(), axis, shape);
    }
    const Shape part = shape.WithAxisRemoved(axis);
    Cutter cutter(c, 0, axis);
    for (int i = 0; i < c.output_count(); ++i) cutter.Cut(i, part);
  };
}

void ComputeSplit(KernelContext& c) {
  const Shape& shape = c.Input(1).shape();
  const int axis = NormalizeAxis(c.Index(0, "split_dim"), shape.rank()), count = c.output_count();
  if (count == 0 || shape[axis] % count != 0) {
    throw InvalidArgument("cannot split axis {} of shape {} into {} equal parts", axis, shape, count);
  }
  const Shape part = shape.WithDim(axis, shape[axis] / count);
  Cutter cutter(c, 1, axis);
  for (int i = 0; i < count; ++i) cutter.Cut(i, part);
}

void ComputeSplitV(KernelContext& c) {
  const Shape& shape = c.Input(0).shape();
  const int axis = NormalizeAxis(SingleIndex(c, 2, "split_dim"), shape.rank());
  const IndexList sizes = IndexVector(c, 1, "size_splits", c.output_count());
  int64_t rest = shape[axis], unknown = 0;
  bool fits = true;
  for (int i = 0; fits && i < c.output_count(); ++i) {
    fits = sizes[i] == -1 ? ++unknown == 1 && sizes.size() > 1 : sizes[i] >= 0 && sizes[i] <= rest;
    if (sizes[i] > 0) rest -= sizes[i];
  }
  if (!fits || (unknown == 0 && rest != 0)) {
    throw InvalidArgument("size_splits: expected sizes that add up to {}, with at most one -1, got {}", shape[axis],
                          ListToString(c.Indices(1)));
  }
  Cutter cutter(c, 0, axis);
  for (int i = 0; i < c.output_count(); ++i) cutter.Cut(i, shape.WithDim(axis, sizes[i] == -1 ? rest : sizes[i]));
}

// What the inputs [first, end) have in common, but for one axis that is left unknown.
Dims CommonDims(const ShapeContext& c, int first, int end, std::optional<int64_t> free_axis) {
  std::optional<Dims> common;
  for (int i = first; i < end; ++i) {
    if (!c.HasRank(i)) continue;
    const Dims dims = free_axis ? With(c.DimsOf(i), *free_axis, kUnknown) : c.DimsOf(i);
    common = Merged(common.value_or(dims), dims);
  }
  if (!common) GiveUp();
  return *common;
}

// Sets the lengths that the output lists, if those of the inputs [first, end) are known.
void JoinLengths(ShapeContext& c, int first, int end) {
  Dims lengths;
  for (int i = first; i < end; ++i)
    lengths = Joined(lengths, c.Input(i).shape.rank() == 0 ? Dims{c.Length(i)} : c.Lengths(i));
  c.Output().lengths = lengths;
}

void ConcatShape(ShapeContext& c) {
  const int first = c.attrs().op_name() == "Concat" ? 1 : 0, end = first + c.input_count() - 1;
  const int axis_input = first == 1 ? 0 : end;
  if (!c.IsConstant(axis_input)) return c.Set(Dims(c.DimsOf(first).size(), kUnknown));
  const int64_t axis = c.Integer(axis_input);
  Dims dims = With(CommonDims(c, first, end, axis), axis, 0);
  for (int i = first; i < end; ++i)
    At(dims, axis) = Plus(At(dims, axis), c.HasRank(i) ? At(c.DimsOf(i), axis) : kUnknown);
  c.Set(dims);
  if (dims.size() == 1) JoinLengths(c, first, end);
}

void PackShape(ShapeContext& c) {
  const Dims each = CommonDims(c, 0, c.input_count(), std::nullopt);
  c.Set(Inserting(each, c.attrs().Int("axis"), c.input_count()));
  if (each.empty()) JoinLengths(c, 0, c.input_count());
}

void UnpackShape(ShapeContext& c) {
  c.SetAll(Without(c.DimsOf(0), c.attrs().Int("axis")));
  for (int i = 0; c.Input(0).lengths && i < c.output_count(); ++i) c.Output(i).lengths = Dims{c.Lengths(0).at(i)};
}

void SplitShape(ShapeContext& c) {
  const Dims dims = c.DimsOf(1);
  c.SetAll(Dims(dims.size(), kUnknown));
  c.SetAll(With(dims, c.Integer(0), Over(At(dims, c.Integer(0)), c.output_count())));
}

void SplitVShape(ShapeContext& c) {
  const Dims dims = c.DimsOf(0);
  c.SetAll(Dims(dims.size(), kUnknown));
  const int64_t axis = c.Integer(2);
  c.SetAll(With(dims, axis, kUnknown));
  const Dims sizes = c.Integers(1);
  int64_t rest = At(dims, axis);
  for (const int64_t size : sizes) rest = size == -1 ? rest : Minus(rest, size);
  for (int i = 0; i < c.output_count(); ++i) c.Set(i, With(dims, axis, sizes.at(i) == -1 ? rest : sizes[i]));
}

constexpr OpDef kOps[] = {
    {"Concat", "concat_dim: int32, values: N * T -> output: T", Plain<ComputeConcat>, kPure, ConcatShape},
    {"ConcatV2", "values: N * T, axis: Tidx -> output: T; Tidx = int32", Plain<ComputeConcatV2>, kPure, ConcatShape},
    {"ConcatOffset", "concat_dim: int32, shape: N * shape_type -> offset: N * shape_type; shape_type = int32",
     Plain<ComputeConcatOffset>, kPure, shapes::AllLike<1>},
    {"ParallelConcat", "values: N * T -> output: T; shape", PrepareParallelConcat, kPure, shapes::Declared},
    {"Pack", "values: N * T -> output: T; axis = 0", PreparePack, kPure, PackShape},
    {"Unpack", "value: T -> output: num * T; axis = 0", PrepareUnpack, kPure, UnpackShape},
    {"Split", "split_dim: int32, value: T -> output: num_split * T", Plain<ComputeSplit>, kPure, SplitShape},
    {"SplitV", "value: T, size_splits: Tlen, split_dim: int32 -> output: num_split * T; Tlen = int64",
     Plain<ComputeSplitV>, kPure, SplitVShape},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
