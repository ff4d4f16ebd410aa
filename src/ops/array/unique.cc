// The distinct elements of a tensor, in order of first appearance.
#include <cmath>

#include "ops/array/distinct.h"
#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/convert.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

int UniqueAxis(KernelContext& c) {
  if (c.input_count() > 1) {
    const IndexList axes(c.Input(1, "axis", 1));
    if (axes.size() > 1) throw InvalidArgument("axis: expected at most one value, got {}", axes.size());
    if (axes.size() == 1) return NormalizeAxis(axes[0], c.Input(0).rank());
  }
  c.Input(0, "x", 1);
  return 0;
}

// A tensor whose elements are equal where TensorFlow takes those of `tensor` to be. It hashes single halves by their
// bits, which tells 0 from -0.
Tensor KeysOf(KernelContext& c, const Tensor& tensor, bool are_single) {
  if (!IsHalf(tensor.dtype())) return tensor;
  Tensor keys = c.Temporary(DType::kFloat32, tensor.shape());
  ConvertElements(tensor, keys);
  constexpr float kNoHalf = 0x1.000002p0F;
  for (float& key : Paced(keys.MutableValues<float>())) {
    if (are_single && key == 0 && std::signbit(key)) key = kNoHalf;
  }
  return keys;
}

// Finds the distinct slices along an axis that something comes before.
DistinctRows FindDistinctSlices(KernelContext& c, const Tensor& input, int64_t outer, int64_t count, int64_t inner) {
  Tensor slices = c.Temporary(input.dtype(), {input.size()});
  const Layout view(0, {{count, inner}, {outer, count * inner}, {inner, 1}});
  CopyView(c.run(), input, view, slices, view.Packed());
  const DistinctRows distinct = FindDistinctRows(c, slices, count);
  slices.Recycle(c.run().workspace);
  return distinct;
}

Kernel PrepareUnique(const Attrs& attrs) {
  return [index_type = attrs.Type("out_idx")](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const int axis = UniqueAxis(c);
    const int64_t outer = input.shape().Product(0, axis), count = input.dim(axis);
    const int64_t inner = input.shape().Product(axis + 1, input.rank());
    Tensor keys = KeysOf(c, input, outer == 1 && inner == 1);
    const DistinctRows distinct =
        outer == 1 ? FindDistinctRows(c, keys, count) : FindDistinctSlices(c, keys, outer, count, inner);
    keys.Recycle(c.run().workspace);

    const int64_t kept = std::ssize(distinct.first_rows);
    Tensor& output = c.Output(0, input.dtype(), input.shape().WithDim(axis, kept));
    for (int64_t i = 0; i < outer && output.size() > 0; ++i) {
      CountWork();
      GatherRows(input, i * count * inner, distinct.first_rows, inner, output, i * kept * inner);
    }
    c.SetIndexOutput(1, index_type, {count}, distinct.ids);
    if (c.output_count() > 2) c.SetIndexOutput(2, index_type, {kept}, CountIds(c, distinct));
  };
}

Kernel PrepareListDiff(const Attrs& attrs) {
  return [index_type = attrs.Type("out_idx")](KernelContext& c) {
    const Tensor &x = c.Input(0, "x", 1), &y = c.Input(1, "y", 1);
    const DistinctRows distinct = FindDistinctElements(c, KeysOf(c, y, true), KeysOf(c, x, true));
    const std::span<int64_t> kept = c.Scratch<int64_t>(x.size());
    int64_t count = 0;
    for (const int64_t i : Paced(x.size())) {
      if (distinct.first_rows[distinct.ids[y.size() + i]] >= y.size()) kept[count++] = i;
    }
    GatherRows(c.run(), x, kept.first(count), 1, c.Output(0, x.dtype(), {count}));
    c.SetIndexOutput(1, index_type, {count}, kept.first(count));
  };
}

void UniqueShape(ShapeContext& c) {
  c.SetAll({kUnknown});
  c.Set(1, c.DimsOf(0, 1));
}

constexpr OpDef kOps[] = {
    {"Unique", "x: T -> y: T, idx: out_idx; out_idx = int32", PrepareUnique, kPure, UniqueShape},
    {"UniqueV2", "x: T, axis: Taxis -> y: T, idx: out_idx; Taxis = int64, out_idx = int32", PrepareUnique},
    {"UniqueWithCounts", "x: T -> y: T, idx: out_idx, count: out_idx; out_idx = int32", PrepareUnique, kPure,
     UniqueShape},
    {"UniqueWithCountsV2", "x: T, axis: Taxis -> y: T, idx: out_idx, count: out_idx; Taxis = int64, out_idx = int32",
     PrepareUnique},
    {"ListDiff", "x: T, y: T -> out: T, idx: out_idx; out_idx = int32", PrepareListDiff, kPure, shapes::OfRanks<1, 1>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
