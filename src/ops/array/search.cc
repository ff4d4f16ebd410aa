// Ops that answer with positions.
#include <algorithm>

#include "base/complex.h"
#include "ops/array/index_list.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Writes the coordinates of the elements of `shape` that `is_set` marks.
void OutputCoordinates(KernelContext& c, const Shape& shape, std::span<const bool> is_set) {
  RequireMinRank(c.Input(0), "input", 1);
  const int rank = shape.rank();
  const int64_t count = std::count(is_set.begin(), is_set.end(), true);
  int64_t* out = c.Output<int64_t>(0, {count, rank}).data();
  if (count == 0) return;
  const int64_t width = shape.last();
  int64_t row[kMaxRank] = {};
  for (int64_t first = 0; first < shape.size(); first += width) {
    CountWork();
    for (const int64_t column : Paced(width)) {
      if (!is_set[first + column]) continue;
      // Most masks are matrices, and a loop of unknown length would become a call of memcpy.
      if (rank == 2) *out++ = row[0];
      if (rank > 2) out = std::copy_n(row, rank - 1, out);
      *out++ = column;
    }
    for (int axis = rank - 2; axis >= 0 && ++row[axis] == shape[axis]; --axis) row[axis] = 0;
  }
}

Kernel PrepareWhere(const Attrs& attrs) {
  if (attrs.Type("T") == DType::kBool) {
    return [](KernelContext& c) { OutputCoordinates(c, c.Input(0).shape(), c.Input(0).Values<bool>()); };
  }
  return ForTypes<Join<RealTypes, Types<Complex64, Complex128>>>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const std::span<const T> values = c.Input(0).Values<T>();
    const std::span<bool> is_set = c.Scratch<bool>(std::ssize(values));
    PacedTransform(values, is_set.begin(), [](T value) { return value != T(); });
    OutputCoordinates(c, c.Input(0).shape(), is_set);
  });
}

// The first place in `row` whose element does not belong before `value`. Unlike the standard search it is defined
// for a row that is not sorted.
template <class T>
int64_t FindBound(const T* row, int64_t size, T value, bool upper) {
  int64_t first = 0;
  while (size > 0) {
    const int64_t half = size / 2;
    const bool before = upper ? !(value < row[first + half]) : row[first + half] < value;
    first = before ? first + half + 1 : first;
    size = before ? size - half - 1 : half;
  }
  return first;
}

Kernel PrepareBound(const Attrs& attrs) {
  const bool upper = attrs.op_name() == "UpperBound";
  return ForTypes<RealTypes>(attrs.Type("T"), [upper, dtype = attrs.Type("out_type")]<class T>(KernelContext& c) {
    const Tensor &sorted = c.Input(0, "sorted_inputs", 2), &values = c.Input(1, "values", 2);
    if (sorted.dim(0) != values.dim(0)) {
      throw InvalidArgument("values: expected {} rows, got shape {}", sorted.dim(0), values.shape());
    }
    const std::span<int64_t> places = c.Scratch<int64_t>(values.size());
    const T *rows = sorted.Values<T>().data(), *wanted = values.Values<T>().data();
    const int64_t width = sorted.dim(1), per_row = values.dim(1);
    c.run().ParallelFor(values.size(), 40, [&](int64_t begin, int64_t end) {
      for (const int64_t i : Paced(begin, end))
        places[i] = FindBound(rows + i / per_row * width, width, wanted[i], upper);
    });
    c.SetIndexOutput(0, dtype, values.shape(), places);
  });
}

void ComputeUnravelIndex(KernelContext& c) {
  const Tensor& indices = c.Input(0);
  if (indices.rank() > 1 || indices.size() == 0) {
    throw InvalidArgument("indices: expected a scalar or a vector that is not empty, got shape {}", indices.shape());
  }
  const IndexList dims(c.Input(1, "dims", 1));
  int64_t size = 1;
  for (int64_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] <= 0) throw InvalidArgument("dims[{}]: expected a positive size, got {}", axis, dims[axis]);
    size = CheckedMultiply(size, dims[axis]);
  }
  if (indices.dtype() == DType::kInt32 && size > INT32_MAX)
    throw InvalidArgument("dims: {} elements overflow int32", size);

  const Shape shape = indices.shape().WithAxisInserted(0, dims.size());
  const std::span<int64_t> coordinates = c.Scratch<int64_t>(shape.size());
  for (int64_t i = 0; int64_t index : Paced(c.Indices(0))) {
    if (index >= size) throw InvalidArgument("indices[{}]: expected less than {}, got {}", i, size, index);
    for (int64_t axis = dims.size() - 1; axis >= 0; --axis) {
      coordinates[axis * indices.size() + i] = std::exchange(index, index / dims[axis]) % dims[axis];
    }
    ++i;
  }
  c.SetIndexOutput(0, indices.dtype(), shape, coordinates);
}

void WhereShape(ShapeContext& c) { c.Set({kUnknown, c.Input(0).shape.rank()}); }

constexpr OpDef kOps[] = {
    {"Where", "input: T -> index: int64; T = bool", PrepareWhere, kWidens, WhereShape},
    {"LowerBound", "sorted_inputs: T, values: T -> output: out_type; out_type = int32", PrepareBound, kWidens,
     shapes::Like<1>},
    {"UpperBound", "sorted_inputs: T, values: T -> output: out_type; out_type = int32", PrepareBound, kWidens,
     shapes::Like<1>},
    {"UnravelIndex", "indices: Tidx, dims: Tidx -> output: Tidx; Tidx = int32", Plain<ComputeUnravelIndex>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
