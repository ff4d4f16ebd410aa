// The gradients of ops whose result has some of their input's values, in the same order.
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

// Input 0 has a gradient for each index of input 3. Gives each index of `input` its own, or zero if it was dropped.
// `shift` is what the op took from each index, if anything.
void OutputGradient(KernelContext& c, int output, int input, Coordinates shift) {
  const Tensor &gradient = c.Input(0, "backprop_val_grad", 1), &indices = c.Input(input, "indices", 2);
  const int64_t count = indices.dim(0), rank = indices.dim(1);
  RequireShape(c.Input(3), "the indices of the result", {gradient.size(), rank});
  const Coordinates all = indices.Values<int64_t>(), kept = c.Input(3).Values<int64_t>();
  const std::span<int64_t> places = c.Scratch<int64_t>(count), index = c.Scratch<int64_t>(rank);
  int64_t next = 0;
  for (const int64_t i : Paced(count)) {
    for (int64_t axis = 0; axis < rank; ++axis)
      index[axis] = WrappingSubtract(all[i * rank + axis], shift.empty() ? 0 : shift[axis]);
    const auto order = [&] {
      return next < gradient.size() ? Compare(kept.subspan(next * rank, rank), index) : std::strong_ordering::greater;
    };
    // A sum also has indices that only its other side had.
    while (shift.empty() && std::is_lt(order())) ++next;
    places[i] = std::is_eq(order()) ? next++ : -1;
  }
  GatherRows(c.run(), gradient, places, 1, c.ZeroOutput(output, gradient.dtype(), {count}));
}

void ComputeSparseAddGrad(KernelContext& c) {
  OutputGradient(c, 0, 1, {});
  OutputGradient(c, 1, 2, {});
}

void ComputeSparseSliceGrad(KernelContext& c) {
  RequireShape(c.Input(2), "input_start", {c.Input(1, "input_indices", 2).dim(1)});
  OutputGradient(c, 0, 1, c.Indices(2));
}

constexpr OpDef kOps[] = {
    {"SparseAddGrad",
     "backprop_val_grad: T, a_indices: int64, b_indices: int64, sum_indices: int64 -> a_val_grad: T, b_val_grad: T",
     Plain<ComputeSparseAddGrad>},
    {"SparseSliceGrad",
     "backprop_val_grad: T, input_indices: int64, input_start: int64, output_indices: int64 -> val_grad: T",
     Plain<ComputeSparseSliceGrad>},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
