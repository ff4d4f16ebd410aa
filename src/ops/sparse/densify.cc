// Filling in what a sparse or ragged tensor leaves out.
#include <algorithm>

#include "ops/array/combine.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

// A scalar or a vector of indices is for a dense vector, and a scalar value is for every index.
Kernel PrepareSparseToDense(const Attrs& attrs) {
  return [validate = attrs.Bool("validate_indices")](KernelContext& c) {
    const Tensor &indices = c.Input(0), &values = c.Input(2), &fallback = c.Input(3, "default_value", 0);
    if (indices.rank() > 2)
      throw InvalidArgument("sparse_indices: expected rank 2 or less, got shape {}", indices.shape());
    const int64_t count = indices.rank() > 0 ? indices.dim(0) : 1, rank = indices.rank() > 1 ? indices.dim(1) : 1;
    const Shape shape = c.ShapeInput(1, "output_shape");
    if (shape.rank() != rank) throw InvalidArgument("output_shape: expected {} dimensions, got {}", rank, shape);
    if (values.rank() > 0) RequireShape(values, "sparse_values", {count});

    const Coordinates coordinates = c.Indices(0);
    const std::span<int64_t> places = c.Scratch<int64_t>(count);
    for (const int64_t i : Paced(count)) {
      const Coordinates index = coordinates.subspan(i * rank, rank);
      places[i] = FlatIndex(index, shape.dims());
      if (validate && i > 0 && places[i] <= places[i - 1]) {
        throw InvalidArgument("sparse_indices[{}]: {} is repeated or out of order", i, ListToString(index));
      }
    }
    Tensor& output = c.Output(0, values.dtype(), shape);
    FillElements(fallback, output, 0, output.size());
    if (values.rank() > 0) return ScatterRows(values, places, 1, output);
    for (const int64_t place : Paced(places)) CopyElements(values, 0, output, place, 1);
  };
}

// Input 0 has `rank` coordinates for each value of input 1, of which the first is the row. Values come out grouped
// by row, and otherwise in their order.
void FillEmptyRows(KernelContext& c, int64_t rows, int64_t rank) {
  const Tensor &values = c.Input(1, "values", 1), &fallback = c.Input(3, "default_value", 0);
  const int64_t count = values.size();
  if (c.Input(0).dim(0) != count)
    throw InvalidArgument("values: expected {} of them, got {}", c.Input(0).dim(0), count);
  const Coordinates indices = c.Input(0).Values<int64_t>();
  const std::span<bool> is_empty = c.Output<bool>(2, {rows});
  const std::span<int64_t> places = c.Output<int64_t>(3, {count}), next = c.Scratch<int64_t>(rows);
  PacedFill(next, 0);
  bool grouped = true;
  Pace pace;
  for (int64_t i = 0, previous = 0; i < count; ++i) {
    pace.Step();
    const int64_t row = indices[i * rank];
    if (!InRange(row, rows)) throw InvalidArgument("indices[{}]: expected a row in [0, {}), got {}", i, rows, row);
    grouped &= std::exchange(previous, row) <= row;
    ++next[row];
  }
  int64_t total = 0;
  for (const int64_t row : Paced(rows)) {
    is_empty[row] = next[row] == 0;
    total += std::max<int64_t>(std::exchange(next[row], total), 1);
  }
  for (const int64_t i : Paced(count)) places[i] = next[indices[i * rank]]++;
  if (grouped && total == count) {
    c.SetOutput(0, c.TakeInput(0));
    c.SetOutput(1, c.TakeInput(1));
    return;
  }

  Tensor& new_indices = c.ZeroOutput(0, DType::kInt64, c.Input(0).shape().WithDim(0, total));
  Tensor& new_values = c.Output(1, values.dtype(), {total});
  ScatterRows(c.Input(0), places, rank, new_indices);
  ScatterRows(values, places, 1, new_values);
  for (const int64_t row : Paced(rows)) {
    if (!is_empty[row]) continue;
    new_indices.MutableValues<int64_t>()[next[row] * rank] = row;
    CopyElements(fallback, 0, new_values, next[row], 1);
  }
}

void ComputeSparseFillEmptyRows(KernelContext& c) {
  const int64_t rank = c.Input(0, "indices", 2).dim(1);
  if (rank == 0) throw InvalidArgument("indices: expected at least one coordinate");
  FillEmptyRows(c, IndexVector(c, 2, "dense_shape", rank)[0], rank);
}

void ComputeRaggedFillEmptyRows(KernelContext& c) {
  c.Input(0, "value_rowids", 1);
  FillEmptyRows(c, c.Index(2, "nrows"), 1);
}

Kernel PrepareFillEmptyRowsGrad(const Attrs& attrs) {
  RequireCombinable(Combine::kAdd, attrs.Type("T"));
  return [](KernelContext& c) {
    const Coordinates places = c.Input(0, "reverse_index_map", 1).Values<int64_t>();
    const Tensor& gradient = c.Input(1, "grad_values", 1);
    RequireInRange(places, "reverse_index_map", gradient.size());
    GatherRows(c.run(), gradient, places, 1, c.Output(0, gradient.dtype(), {std::ssize(places)}));
    const std::span<int64_t> to_default = c.Scratch<int64_t>(gradient.size());
    PacedFill(to_default, 0);
    for (const int64_t place : Paced(places)) to_default[place] = -1;
    CombineRows(Combine::kAdd, gradient, {}, c.ZeroOutput(1, gradient.dtype(), {}), to_default, 1);
  };
}

constexpr OpDef kSparseOps[] = {
    {"SparseToDense",
     "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> dense: T; "
     "validate_indices = true",
     PrepareSparseToDense, kPure, shapes::ListedBy<1>},
    {"SparseFillEmptyRows",
     "indices: int64, values: T, dense_shape: int64, default_value: T -> output_indices: int64, output_values: T, "
     "empty_row_indicator: bool, reverse_index_map: int64",
     Plain<ComputeSparseFillEmptyRows>, kPure, shapes::OfRanks<2, 1, 1, 1>},
    {"SparseFillEmptyRowsGrad", "reverse_index_map: int64, grad_values: T -> d_values: T, d_default_value: T",
     PrepareFillEmptyRowsGrad},
};
const OpFamily kSparseFamily("Sparse tensors", kSparseOps);

constexpr OpDef kRaggedOps[] = {
    {"RaggedFillEmptyRows",
     "value_rowids: int64, values: T, nrows: int64, default_value: T -> output_value_rowids: int64, output_values: T, "
     "empty_row_indicator: bool, reverse_index_map: int64",
     Plain<ComputeRaggedFillEmptyRows>},
    {"RaggedFillEmptyRowsGrad", "reverse_index_map: int64, grad_values: T -> d_values: T, d_default_value: T",
     PrepareFillEmptyRowsGrad},
};
const OpFamily kRaggedFamily("Ragged tensors", kRaggedOps);

}  // namespace
}  // namespace plateau::core
