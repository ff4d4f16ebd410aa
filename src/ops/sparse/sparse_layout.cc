// Ops that change a sparse tensor's indices and only move its values.
#include <algorithm>

#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

int64_t DenseSize(Coordinates dims) {
  int64_t size = 1;
  for (const int64_t dim : dims) {
    if (dim < 0) throw InvalidArgument("expected no negative size, got shape {}", ListToString(dims));
    size = CheckedMultiply(size, dim);
  }
  return size;
}

void ComputeSparseReshape(KernelContext& c) {
  const Tensor& indices = c.Input(0, "input_indices", 2);
  RequireShape(c.Input(1), "input_shape", {indices.dim(1)});
  const Coordinates from = c.Input(1).Values<int64_t>(), wanted = c.Input(2, "new_shape", 1).Values<int64_t>();
  const std::span<int64_t> to = c.Output<int64_t>(1, c.Input(2).shape());
  std::copy(wanted.begin(), wanted.end(), to.begin());
  const int64_t size = DenseSize(from);
  if (const auto unknown = std::find(to.begin(), to.end(), -1); unknown != to.end()) {
    *unknown = 1;
    const int64_t known = DenseSize(to);
    if (known == 0) throw InvalidArgument("new_shape: cannot infer a size beside a 0, in {}", ListToString(wanted));
    *unknown = size / known;
  }
  if (DenseSize(to) != size) throw InvalidArgument("cannot reshape {} to {}", ListToString(from), ListToString(wanted));
  if (std::ranges::equal(from, to)) {
    c.SetOutput(0, c.TakeInput(0));
    return;
  }

  const int64_t count = indices.dim(0), rank = std::ssize(to);
  if (count > 0 && size == 0)
    throw InvalidArgument("the empty shape {} cannot have {} values", ListToString(from), count);
  const std::span<int64_t> out = c.Output<int64_t>(0, {count, rank});
  const int64_t* in = indices.Values<int64_t>().data();
  Pace pace;
  for (int64_t i = 0; i < count && rank > 0; ++i) {
    pace.Step();
    int64_t flat = 0;
    for (const int64_t dim : from) flat = WrappingAdd(WrappingMultiply(flat, dim), *in++);
    for (int64_t axis = rank - 1; axis > 0; --axis)
      out[i * rank + axis] = std::exchange(flat, flat / to[axis]) % to[axis];
    out[i * rank] = flat;
  }
}

void OutputValues(KernelContext& c, int output, const Tensor& values, std::span<const int64_t> rows) {
  GatherRows(c.run(), values, rows, 1, c.Output(output, values.dtype(), {std::ssize(rows)}));
}

void ComputeSparseReorder(KernelContext& c) {
  const SparseInput sparse(c, 0);
  const std::span<const int64_t> order = SortedOrder(c, sparse.indices(), sparse.size(), sparse.rank());
  OutputIndices(c, 0, sparse.indices(), sparse.rank(), order);
  OutputValues(c, 1, sparse.values(), order);
}

int SparseAxis(int64_t axis, const SparseInput& sparse) {
  return NormalizeAxis(axis, static_cast<int>(std::min<int64_t>(sparse.rank(), INT32_MAX)));
}

Kernel PrepareSparseConcat(const Attrs& attrs) {
  return [parts = static_cast<int>(attrs.IntAtLeast("N", 1)), given_axis = attrs.Int("concat_dim")](KernelContext& c) {
    const auto part = [&](int i) { return SparseInput(c, i, parts + i, 2 * parts + i); };
    const SparseInput first = part(0);
    const int axis = SparseAxis(given_axis, first);
    const int64_t rank = first.rank();
    int64_t count = 0;
    for (int i = 0; i < parts; ++i) count += c.Input(parts + i).size();

    const std::span<int64_t> dims = c.Output<int64_t>(2, {rank}),
                             indices = c.Scratch<int64_t>(CheckedMultiply(count, rank));
    PacedCopyN(first.dims().begin(), rank, dims.begin());
    dims[axis] = 0;
    Tensor values = c.Temporary(first.values().dtype(), {count});
    int64_t at = 0;
    for (int i = 0; i < parts; ++i) {
      const SparseInput sparse = part(i);
      bool fits = sparse.rank() == rank;
      for (int64_t k = 0; fits && k < rank; ++k) fits = k == axis || sparse.dims()[k] == dims[k];
      if (!fits) {
        throw InvalidArgument("shapes[{}]: expected {} apart from axis {}, got {}", i, ListToString(first.dims()), axis,
                              ListToString(sparse.dims()));
      }
      CopyElements(sparse.values(), 0, values, at, sparse.size());
      PacedCopyN(sparse.indices().begin(), std::ssize(sparse.indices()), indices.begin() + at * rank);
      Pace pace;
      for (const int64_t end = at + sparse.size(); at < end; ++at) {
        pace.Step();
        indices[at * rank + axis] = WrappingAdd(indices[at * rank + axis], dims[axis]);
      }
      dims[axis] = CheckedAdd(dims[axis], sparse.dims()[axis]);
    }
    const std::span<const int64_t> order = SortedOrder(c, indices, count, rank);
    OutputIndices(c, 0, indices, rank, order);
    OutputValues(c, 1, values, order);
    values.Recycle(c.run().workspace);
  };
}

// Outputs the values in a box, with indices that count from its corner. The three outputs are `step` apart.
void OutputBox(KernelContext& c, const SparseInput& sparse, Coordinates corner, Coordinates dims,
               std::span<int64_t> kept, int output, int step) {
  const int64_t rank = sparse.rank();
  int64_t count = 0;
  for (const int64_t i : Paced(sparse.size())) {
    bool inside = true;
    for (int64_t axis = 0; axis < rank; ++axis)
      inside &= InRange(WrappingSubtract(sparse.Index(i)[axis], corner[axis]), dims[axis]);
    if (inside) kept[count++] = i;
  }
  const std::span<int64_t> indices = OutputIndices(c, output, sparse.indices(), rank, kept.first(count));
  for (const int64_t i : Paced(count)) {
    for (int64_t axis = 0; axis < rank; ++axis)
      indices[i * rank + axis] = WrappingSubtract(indices[i * rank + axis], corner[axis]);
  }
  OutputValues(c, output + step, sparse.values(), kept.first(count));
  c.SetVectorOutput(output + 2 * step, dims);
}

void ComputeSparseSlice(KernelContext& c) {
  const SparseInput sparse(c, 0);
  RequireShape(c.Input(3), "start", {sparse.rank()});
  RequireShape(c.Input(4), "size", {sparse.rank()});
  const Coordinates corner = c.Indices(3), sizes = c.Indices(4);
  const std::span<int64_t> dims = c.Scratch<int64_t>(sparse.rank());
  for (int64_t axis = 0; axis < sparse.rank(); ++axis) {
    if (corner[axis] < 0 || sizes[axis] < 0) {
      throw InvalidArgument("expected no negative start or size, got {} and {}", ListToString(corner),
                            ListToString(sizes));
    }
    dims[axis] = std::clamp<int64_t>(sparse.dims()[axis] - corner[axis], 0, sizes[axis]);
  }
  OutputBox(c, sparse, corner, dims, c.Scratch<int64_t>(sparse.size()), 0, 1);
}

// When the axis does not divide evenly, the first parts are one longer.
void ComputeSparseSplit(KernelContext& c) {
  const SparseInput sparse(c, 1);
  const int axis = SparseAxis(c.Index(0, "split_dim"), sparse), parts = c.output_count() / 3;
  const int64_t size = sparse.dims()[axis];
  if (parts < 1 || parts > size) throw InvalidArgument("num_split: expected a value in [1, {}], got {}", size, parts);
  sparse.RequireInBounds();
  const std::span<int64_t> corner = c.Scratch<int64_t>(sparse.rank()), dims = c.Scratch<int64_t>(sparse.rank());
  const std::span<int64_t> kept = c.Scratch<int64_t>(sparse.size());
  std::fill(corner.begin(), corner.end(), 0);
  std::copy(sparse.dims().begin(), sparse.dims().end(), dims.begin());
  for (int i = 0; i < parts; ++i) {
    CheckDeadline();
    dims[axis] = size / parts + (i < size % parts ? 1 : 0);
    OutputBox(c, sparse, corner, dims, kept, i, parts);
    corner[axis] += dims[axis];
  }
}

constexpr OpDef kOps[] = {
    {"SparseReshape",
     "input_indices: int64, input_shape: int64, new_shape: int64 -> output_indices: int64, output_shape: int64",
     Plain<ComputeSparseReshape>, kPure, shapes::OfRanks<2, 1>},
    {"SparseReorder",
     "input_indices: int64, input_values: T, input_shape: int64 -> output_indices: int64, output_values: T",
     Plain<ComputeSparseReorder>, kPure, shapes::OfRanks<2, 1>},
    {"SparseConcat",
     "indices: N * int64, values: N * T, shapes: N * int64 -> output_indices: int64, output_values: T, output_shape: "
     "int64; concat_dim",
     PrepareSparseConcat, kPure, shapes::OfRanks<2, 1, 1>},
    {"SparseSlice",
     "indices: int64, values: T, shape: int64, start: int64, size: int64 -> output_indices: int64, output_values: T, "
     "output_shape: int64",
     Plain<ComputeSparseSlice>, kPure, shapes::OfRanks<2, 1, 1>},
    {"SparseSplit",
     "split_dim: int64, indices: int64, values: T, shape: int64 -> output_indices: num_split * int64, output_values: "
     "num_split * T, output_shape: num_split * int64",
     Plain<ComputeSparseSplit>},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
