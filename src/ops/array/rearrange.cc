// Ops that permute or repeat elements along axes.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Appends the axes of input 0 to `view` in the order that input 1 gives, and returns their shape.
Shape Permute(KernelContext& c, Layout& view) {
  const Shape& from = c.Input(0).shape();
  const IndexList permutation = IndexVector(c, 1, "perm", from.rank());
  const Layout whole(from);
  Shape shape;
  uint32_t seen = 0;
  for (int i = 0; i < from.rank(); ++i) {
    const int axis = NormalizeAxis(permutation[i], from.rank());
    if (seen >> axis & 1) throw InvalidArgument("perm: {} repeats an axis", ListToString(c.Indices(1)));
    seen |= 1U << axis;
    view.Append(whole[axis]);
    shape.Append(from[axis]);
  }
  return shape;
}

void ComputeTranspose(KernelContext& c) {
  Layout view;
  const Shape shape = Permute(c, view);
  OutputView(c, 0, 0, view, shape);
}

template <class Part>
void TransposeAndConjugate(KernelContext& c) {
  Layout view;
  Tensor& output = c.Output(0, c.Input(0).dtype(), Permute(c, view));
  CopyView(c.run(), c.Input(0), view, output, view.Packed());
  auto* parts = reinterpret_cast<Part*>(output.mutable_bytes());
  Pace pace;
  for (int64_t i = 1; i < 2 * output.size(); i += 2) {
    pace.Step();
    parts[i] = -parts[i];
  }
}

Kernel PrepareConjugateTranspose(const Attrs& attrs) {
  if (attrs.Type("T") == DType::kComplex64) return Plain<TransposeAndConjugate<float>>(attrs);
  if (attrs.Type("T") == DType::kComplex128) return Plain<TransposeAndConjugate<double>>(attrs);
  return Plain<ComputeTranspose>(attrs);
}

void ComputeInvertPermutation(KernelContext& c) {
  const Tensor& input = c.Input(0, "x", 1);
  const std::span<const int64_t> permutation = c.Indices(0);
  RequireInRange(permutation, "x", input.size());
  const std::span<int64_t> inverse = c.Scratch<int64_t>(input.size());
  PacedFill(inverse, -1);
  for (const int64_t i : Paced(input.size())) {
    if (std::exchange(inverse[permutation[i]], i) >= 0) throw InvalidArgument("x: {} appears twice", permutation[i]);
  }
  c.SetIndexOutput(0, input.dtype(), input.shape(), inverse);
}

void ComputeTile(KernelContext& c) {
  const Shape& from = c.Input(0).shape();
  const IndexList multiples = IndexVector(c, 1, "multiples", from.rank());
  const Layout whole(from);
  Layout view;
  Shape shape;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (multiples[axis] < 0) throw InvalidArgument("multiples[{}]: expected 0 or more, got {}", axis, multiples[axis]);
    shape.Append(CheckedMultiply(from[axis], multiples[axis]));
    view.Append({multiples[axis], 0});
    view.Append(whole[axis]);
  }
  OutputView(c, 0, 0, view, shape);
}

void ComputeBroadcastTo(KernelContext& c) {
  const Shape shape = c.ShapeInput(1, "shape");
  OutputView(c, 0, 0, Layout::Broadcast(c.Input(0).shape(), shape), shape);
}

void OutputReversed(KernelContext& c, uint32_t axes) {
  const Shape& shape = c.Input(0).shape();
  Layout view(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axes >> axis & 1) view.Select(axis, shape[axis] - 1, shape[axis], -1);
  }
  OutputView(c, 0, 0, view, shape);
}

// TensorFlow does not look at the axes of a scalar or an empty tensor.
bool HasNothingToReverse(const Tensor& tensor) { return tensor.rank() == 0 || tensor.size() == 0; }

void ComputeReverse(KernelContext& c) {
  uint32_t axes = 0;
  if (!HasNothingToReverse(c.Input(0))) {
    RequireShape(c.Input(1), "dims", {c.Input(0).rank()});
    for (int axis = 0; const bool reversed : c.Input(1).Values<bool>()) axes |= uint32_t{reversed} << axis++;
  }
  OutputReversed(c, axes);
}

void ComputeReverseV2(KernelContext& c) {
  uint32_t axes = 0;
  if (!HasNothingToReverse(c.Input(0))) {
    const IndexList given(c.Input(1, "axis", 1));
    for (const int64_t i : Paced(given.size())) {
      const int axis = NormalizeAxis(given[i], c.Input(0).rank());
      if (axes >> axis & 1) throw InvalidArgument("axis: {} appears twice", axis);
      axes |= 1U << axis;
    }
  }
  OutputReversed(c, axes);
}

Kernel PrepareReverseSequence(const Attrs& attrs) {
  return [batch_dim = attrs.IntAtLeast("batch_dim", 0), seq_dim = attrs.IntAtLeast("seq_dim", 0)](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const int batch_axis = NormalizeAxis(batch_dim, input.rank()), axis = NormalizeAxis(seq_dim, input.rank());
    if (batch_axis == axis) throw InvalidArgument("batch_dim and seq_dim are both {}", axis);
    const IndexList lengths = IndexVector(c, 1, "seq_lengths", input.dim(batch_axis));
    Tensor& output = c.Output(0, input.dtype(), input.shape());
    for (const int64_t i : Paced(lengths.size())) {
      const int64_t length = lengths[i], steps = input.dim(axis);
      if (length < 0 || length > steps) {
        throw InvalidArgument("seq_lengths[{}]: expected a value in [0, {}], got {}", i, steps, length);
      }
      Layout head = Layout(input.shape()).Select(batch_axis, i, 1), reversed = head, tail = head;
      tail.Select(axis, length, steps - length);
      CopyView(c.run(), input, reversed.Select(axis, length - 1, length, -1), output, head.Select(axis, 0, length));
      CopyView(c.run(), input, tail, output, tail);
    }
  };
}

// Each shifted axis is two pieces that change places.
void RollFrom(int axis, const int64_t* shifts, KernelContext& c, const Layout& source, Tensor& output,
              const Layout& target) {
  if (axis == source.rank()) return CopyView(c.run(), c.Input(0), source, output, target);
  const int64_t shift = shifts[axis], rest = source[axis].count - shift;
  RollFrom(axis + 1, shifts, c, Layout(source).Select(axis, 0, rest), output, Layout(target).Select(axis, shift, rest));
  if (shift == 0) return;
  RollFrom(axis + 1, shifts, c, Layout(source).Select(axis, rest, shift), output,
           Layout(target).Select(axis, 0, shift));
}

void ComputeRoll(KernelContext& c) {
  const Tensor& input = c.Input(0);
  RequireMinRank(input, "input", 1);
  if (c.Input(1).rank() > 1) throw InvalidArgument("shift: expected a scalar or a vector, got {}", c.Input(1));
  RequireShape(c.Input(2), "axis", c.Input(1).shape());
  const IndexList given(c.Input(1)), axes(c.Input(2));
  int64_t shifts[kMaxRank] = {};
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int axis = NormalizeAxis(axes[i], input.rank());
    const int64_t size = input.dim(axis);
    if (input.size() > 0) shifts[axis] = (shifts[axis] + given[i] % size + size) % size;
  }
  const Layout whole(input.shape());
  RollFrom(0, shifts, c, whole, c.Output(0, input.dtype(), input.shape()), whole);
}

void TransposeShape(ShapeContext& c) {
  if (!c.IsConstant(1)) return shapes::OfRankOf(c);
  Dims dims = c.Integers(1);
  const Dims source = c.DimsOf(0, static_cast<int>(dims.size()));
  for (int64_t& axis : dims) axis = At(source, axis);
  c.Set(dims);
}

void TileShape(ShapeContext& c) {
  Dims dims = c.Lengths(1);
  const Dims source = c.DimsOf(0, static_cast<int>(dims.size()));
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = Times(dims[axis], source[axis]);
  c.Set(dims);
}

constexpr OpDef kOps[] = {
    {"Transpose", "x: T, perm: Tperm -> y: T; Tperm = int32", Plain<ComputeTranspose>, kPure, TransposeShape},
    {"ConjugateTranspose", "x: T, perm: Tperm -> y: T; Tperm = int32", PrepareConjugateTranspose, kPure,
     TransposeShape},
    {"InvertPermutation", "x: T -> y: T; T = int32", Plain<ComputeInvertPermutation>, kPure, shapes::Like<0>},
    {"Tile", "input: T, multiples: Tmultiples -> output: T; Tmultiples = int32", Plain<ComputeTile>, kPure, TileShape},
    {"BroadcastTo", "input: T, shape: Tidx -> output: T; Tidx = int32", Plain<ComputeBroadcastTo>, kPure,
     shapes::ListedBy<1>},
    {"Reverse", "tensor: T, dims: bool -> output: T", Plain<ComputeReverse>, kPure, shapes::Like<0>},
    {"ReverseV2", "tensor: T, axis: Tidx -> output: T; Tidx = int32", Plain<ComputeReverseV2>, kPure, shapes::Like<0>},
    {"ReverseSequence", "input: T, seq_lengths: Tlen -> output: T; seq_dim, batch_dim = 0, Tlen = int64",
     PrepareReverseSequence, kPure, shapes::Like<0>},
    {"Roll", "input: T, shift: Tshift, axis: Taxis -> output: T", Plain<ComputeRoll>, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
