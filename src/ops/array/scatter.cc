// Writing slices by index, into a new tensor or a variable. Repeated indices take effect in order.
#include <algorithm>

#include "ops/array/combine.h"
#include "ops/array/move.h"
#include "ops/array/nd_index.h"
#include "ops/array/variable_input.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using enum Combine;

// Input 1 names rows of `target`, and input 2 has a row for each, or is one scalar for all.
void ScatterIntoRows(KernelContext& c, Combine how, bool ignore_bad, Tensor& target) {
  RequireMinRank(target, "the variable", 1);
  const Tensor& updates = c.Input(2);
  const Shape row_shape = target.shape().Slice(1, target.rank());
  if (updates.rank() > 0) {
    Shape expected = c.Input(1).shape();
    expected.Extend(row_shape);
    RequireShape(updates, "updates", expected);
  }
  // As in TensorFlow, the rows before a bad index are written.
  const std::span<const int64_t> given =
      ignore_bad ? SliceNumbers(c, 1, c.Input(1).size(), 1, target.shape(), true) : c.Indices(1);
  const auto is_good = [ignore_bad, count = target.dim(0)](int64_t row) { return ignore_bad || InRange(row, count); };
  const std::span<const int64_t> rows(given.begin(), std::ranges::find_if_not(given, is_good));
  if (updates.rank() > 0 || rows.empty()) {
    CombineRows(how, updates, {}, target, rows, row_shape.size());
  } else {
    Tensor row = c.Temporary(updates.dtype(), row_shape);
    FillElements(updates, row, 0, row.size());
    const std::span<int64_t> zeros = c.Scratch<int64_t>(std::ssize(rows));
    PacedFill(zeros, 0);
    CombineRows(how, row, zeros, target, rows, row.size());
    row.Recycle(c.run().workspace);
  }
  if (rows.size() < given.size()) RequireInRange(given, "indices", target.dim(0));
}

template <Combine kHow>
Kernel PrepareScatter(const Attrs& attrs) {
  const DType dtype = attrs.Type(attrs.Has("T") ? "T" : "dtype");
  RequireCombinable(kHow, dtype);
  // XLA skips the rows that are out of range.
  return [dtype, ignore_bad = attrs.op_name().starts_with("_Jit")](KernelContext& c) {
    UpdateVariable(c, dtype, [&](Tensor& value) { ScatterIntoRows(c, kHow, ignore_bad, value); });
  };
}

class NdScatter {
 public:
  NdScatter(const Attrs& attrs, Combine how) : how_(how), ignore_bad_(IgnoresBadIndices(attrs)) {
    RequireCombinable(how, attrs.Type("T"));
  }

  // The updates are the input after the indices.
  void Apply(KernelContext& c, int indices_input, Tensor& target) const {
    const Tensor &indices = c.Input(indices_input), &updates = c.Input(indices_input + 1);
    RequireMinRank(target, "the target", 1);
    RequireMinRank(indices, "indices", 1);
    RequireMinRank(updates, "updates", 1);
    if (indices.size() == 0 && updates.size() == 0 && target.size() == 0) return;
    if (indices.size() == 0 ? updates.size() > 0 : target.size() == 0) {
      throw InvalidArgument("cannot scatter {} at {} into {}", updates.shape(), indices.shape(), target.shape());
    }
    // Only the ops on variables take a vector of indices, as one coordinate in each element.
    if (indices.size() > 0 && !IsHandle(c.Input(0).dtype())) RequireMinRank(indices, "indices", 2);
    const int64_t depth = indices.rank() > 1 ? indices.shape().last() : 1;
    if (depth > target.rank())
      throw InvalidArgument("indices: {} coordinates are too many for shape {}", depth, target.shape());
    const Shape slice = target.shape().Slice(static_cast<int>(depth), target.rank());
    Shape expected = indices.shape().Slice(0, std::max(indices.rank() - 1, 1));
    const int64_t count = expected.size();
    expected.Extend(slice);
    RequireShape(updates, "updates", expected);
    const auto number = [&](bool ignore_bad) {
      return SliceNumbers(c, indices_input, count, static_cast<int>(depth), target.shape(), ignore_bad);
    };
    // As in TensorFlow, a bad index fails the op only once all the good ones are written.
    const std::span<const int64_t> slices = number(true);
    CombineRows(how_, updates, {}, target, slices, slice.size());
    if (!ignore_bad_ && std::ranges::count(slices, -1) > 0) number(false);
  }

 private:
  Combine how_;
  bool ignore_bad_;
};

Kernel PrepareScatterNd(const Attrs& attrs) {
  return [scatter = NdScatter(attrs, kAdd)](KernelContext& c) {
    scatter.Apply(c, 0, c.ZeroOutput(0, c.Input(1).dtype(), c.ShapeInput(2, "shape")));
  };
}

template <Combine kHow>
Kernel PrepareTensorScatter(const Attrs& attrs) {
  return [scatter = NdScatter(attrs, kHow)](KernelContext& c) { scatter.Apply(c, 1, c.OutputCopyOf(0, 0)); };
}

template <Combine kHow>
Kernel PrepareVariableScatterNd(const Attrs& attrs) {
  return [scatter = NdScatter(attrs, kHow)](KernelContext& c) {
    UpdateVariable(c, c.Input(2).dtype(), [&](Tensor& value) { scatter.Apply(c, 1, value); });
  };
}

// Row numbers wrap around. In TensorFlow whatever else holds the input sees the change: see compile/inplace_writes.h.
template <Combine kHow>
Kernel PrepareInplace(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type("T"));
  return [](KernelContext& c) {
    const IndexList given(c.Input(1, "i", 1));
    RequireMinRank(c.Input(0), "x", 1);
    RequireShape(c.Input(2), "v", c.Input(0).shape().WithDim(0, given.size()));
    Tensor& output = c.SetOutput(0, c.TakeInput(0));
    if (output.size() == 0) return;
    if (!output.unique()) {
      throw Unimplemented("x: refused, because something else holds the tensor and would change: pass a DeepCopy");
    }
    const int64_t count = output.dim(0);
    const std::span<int64_t> rows = c.Scratch<int64_t>(given.size());
    for (const int64_t i : Paced(given.size())) rows[i] = (given[i] % count + count) % count;
    CombineRows(kHow, c.Input(2), {}, output, rows, output.size() / count);
  };
}

constexpr std::string_view kRowScatter = "resource: resource, indices: Tindices, updates: dtype ->";

constexpr OpDef kOps[] = {
    {"ScatterNd", "indices: Tindices, updates: T, shape: Tindices -> output: T; bad_indices_policy = ''",
     PrepareScatterNd, kPure, shapes::ListedBy<2>},
    {"ScatterNdNonAliasingAdd", "input: T, indices: Tindices, updates: T -> output: T; bad_indices_policy = ''",
     PrepareTensorScatter<kAdd>, kPure, shapes::Like<0>},
    {"TensorScatterUpdate", "tensor: T, indices: Tindices, updates: T -> output: T; bad_indices_policy = ''",
     PrepareTensorScatter<kAssign>, kPure, shapes::Like<0>},
    {"TensorScatterAdd", "tensor: T, indices: Tindices, updates: T -> output: T; bad_indices_policy = ''",
     PrepareTensorScatter<kAdd>, kPure, shapes::Like<0>},
    {"TensorScatterSub", "tensor: T, indices: Tindices, updates: T -> output: T; bad_indices_policy = ''",
     PrepareTensorScatter<kSubtract>, kPure, shapes::Like<0>},
    {"TensorScatterMin", "tensor: T, indices: Tindices, updates: T -> output: T; bad_indices_policy = ''",
     PrepareTensorScatter<kMin>, kPure, shapes::Like<0>},
    {"TensorScatterMax", "tensor: T, indices: Tindices, updates: T -> output: T; bad_indices_policy = ''",
     PrepareTensorScatter<kMax>, kPure, shapes::Like<0>},
    {"InplaceUpdate", "x: T, i: int32, v: T -> y: T", PrepareInplace<kAssign>, kPure, shapes::Like<0>},
    {"InplaceAdd", "x: T, i: int32, v: T -> y: T", PrepareInplace<kAdd>, kPure, shapes::Like<0>},
    {"InplaceSub", "x: T, i: int32, v: T -> y: T", PrepareInplace<kSubtract>, kPure, shapes::Like<0>},
    {"ScatterUpdate", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = true",
     PrepareScatter<kAssign>, kStateful, shapes::Like<0>},
    {"ScatterAdd", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false",
     PrepareScatter<kAdd>, kStateful, shapes::Like<0>},
    {"ScatterSub", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false",
     PrepareScatter<kSubtract>, kStateful, shapes::Like<0>},
    {"ScatterMul", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false",
     PrepareScatter<kMultiply>, kStateful, shapes::Like<0>},
    {"ScatterDiv", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false",
     PrepareScatter<kDivide>, kStateful, shapes::Like<0>},
    {"ScatterMin", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false",
     PrepareScatter<kMin>, kStateful, shapes::Like<0>},
    {"ScatterMax", "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false",
     PrepareScatter<kMax>, kStateful, shapes::Like<0>},
    {"ResourceScatterUpdate", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kAssign>,
     kStateful},
    {"ResourceScatterAdd", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kAdd>, kStateful},
    {"ResourceScatterSub", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kSubtract>,
     kStateful},
    {"ResourceScatterMul", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kMultiply>,
     kStateful},
    {"ResourceScatterDiv", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kDivide>,
     kStateful},
    {"ResourceScatterMin", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kMin>, kStateful},
    {"ResourceScatterMax", "resource: resource, indices: Tindices, updates: dtype ->", PrepareScatter<kMax>, kStateful},
    {"_JitResourceScatterUpdate", kRowScatter, PrepareScatter<kAssign>, kStateful},
    {"_JitResourceScatterAdd", kRowScatter, PrepareScatter<kAdd>, kStateful},
    {"_JitResourceScatterSub", kRowScatter, PrepareScatter<kSubtract>, kStateful},
    {"_JitResourceScatterMul", kRowScatter, PrepareScatter<kMultiply>, kStateful},
    {"_JitResourceScatterDiv", kRowScatter, PrepareScatter<kDivide>, kStateful},
    {"_JitResourceScatterMin", kRowScatter, PrepareScatter<kMin>, kStateful},
    {"_JitResourceScatterMax", kRowScatter, PrepareScatter<kMax>, kStateful},
    {"ScatterNdUpdate",
     "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = true, bad_indices_policy = ''",
     PrepareVariableScatterNd<kAssign>, kStateful, shapes::Like<0>},
    {"ScatterNdAdd",
     "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false, bad_indices_policy = ''",
     PrepareVariableScatterNd<kAdd>, kStateful, shapes::Like<0>},
    {"ScatterNdSub",
     "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false, bad_indices_policy = ''",
     PrepareVariableScatterNd<kSubtract>, kStateful, shapes::Like<0>},
    {"ScatterNdMin",
     "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false, bad_indices_policy = ''",
     PrepareVariableScatterNd<kMin>, kStateful, shapes::Like<0>},
    {"ScatterNdMax",
     "ref: Ref(T), indices: Tindices, updates: T -> output_ref: Ref(T); use_locking = false, bad_indices_policy = ''",
     PrepareVariableScatterNd<kMax>, kStateful, shapes::Like<0>},
    {"ResourceScatterNdUpdate",
     "ref: resource, indices: Tindices, updates: T ->; use_locking = true, bad_indices_policy = ''",
     PrepareVariableScatterNd<kAssign>, kStateful},
    {"ResourceScatterNdAdd",
     "ref: resource, indices: Tindices, updates: T ->; use_locking = true, bad_indices_policy = ''",
     PrepareVariableScatterNd<kAdd>, kStateful},
    {"ResourceScatterNdSub",
     "ref: resource, indices: Tindices, updates: T ->; use_locking = true, bad_indices_policy = ''",
     PrepareVariableScatterNd<kSubtract>, kStateful},
    {"ResourceScatterNdMin",
     "ref: resource, indices: Tindices, updates: T ->; use_locking = true, bad_indices_policy = ''",
     PrepareVariableScatterNd<kMin>, kStateful},
    {"ResourceScatterNdMax",
     "ref: resource, indices: Tindices, updates: T ->; use_locking = true, bad_indices_policy = ''",
     PrepareVariableScatterNd<kMax>, kStateful},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
