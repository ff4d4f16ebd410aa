// Picking slices by index.
#include <algorithm>

#include "ops/array/move.h"
#include "ops/array/nd_index.h"
#include "ops/array/variable_input.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Indices are input 1. Their first `batch_dims` axes pair with those of `params`.
void Gather(KernelContext& c, const Tensor& params, int axis, int batch_dims) {
  const std::span<const int64_t> from = params.shape().dims(), index_dims = c.Input(1).shape().dims();
  if (batch_dims > axis) throw InvalidArgument("batch_dims: expected at most the axis, {}, got {}", axis, batch_dims);
  if (!std::equal(from.begin(), from.begin() + batch_dims, index_dims.begin())) {
    throw InvalidArgument("indices: expected the first {} dimensions of {}, got shape {}", batch_dims, params.shape(),
                          c.Input(1).shape());
  }
  Shape shape(from.first(axis));
  for (const int64_t dim : index_dims.subspan(batch_dims)) shape.Append(dim);
  for (const int64_t dim : from.subspan(axis + 1)) shape.Append(dim);
  Tensor& output = c.Output(0, params.dtype(), shape);
  if (shape.size() == 0) return;

  const std::span<const int64_t> indices = c.Indices(1);
  RequireInRange(indices, "indices", from[axis]);
  const int64_t width = params.shape().Product(axis + 1, params.rank()), matrices = params.shape().Product(0, axis);
  if (matrices == 1) return GatherRows(c.run(), params, indices, width, output);

  const int64_t picks = c.Input(1).shape().Product(batch_dims, c.Input(1).rank());
  const int64_t matrices_per_batch = params.shape().Product(batch_dims, axis), matrix_size = from[axis] * width;
  if (batch_dims == 0 && picks == 1) {
    const Layout column(indices[0] * width, {{matrices, matrix_size}, {width, 1}});
    return CopyView(c.run(), params, column, output, column.Packed());
  }
  ParallelWrite(c.run(), output, matrices, picks * width, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t batch = batch_dims == 0 ? 0 : i / matrices_per_batch;
      GatherRows(params, i * matrix_size, indices.subspan(batch * picks, picks), width, output, i * picks * width);
    }
  });
}

int NormalizeBatchDims(int64_t batch_dims, const Tensor& indices) {
  const int rank = indices.rank();
  if (batch_dims < -rank || batch_dims > rank) {
    throw InvalidArgument("batch_dims: expected a value in [{}, {}], got {}", -rank, rank, batch_dims);
  }
  return static_cast<int>(batch_dims < 0 ? batch_dims + rank : batch_dims);
}

void ComputeGather(KernelContext& c) {
  RequireMinRank(c.Input(0), "params", 1);
  Gather(c, c.Input(0), 0, 0);
}

Kernel PrepareGatherV2(const Attrs& attrs) {
  return [batch_dims = attrs.Int("batch_dims")](KernelContext& c) {
    const int axis = NormalizeAxis(c.Index(2, "axis"), c.Input(0).rank());
    Gather(c, c.Input(0), axis, NormalizeBatchDims(batch_dims, c.Input(1)));
  };
}

Kernel PrepareResourceGather(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype"), given = attrs.IntAtLeast("batch_dims", 0)](KernelContext& c) {
    const Variable::Loan loan(VariableInput(c, dtype), c.Input(1).size());
    const Tensor& params = loan.value();
    const int batch_dims = NormalizeBatchDims(given, c.Input(1));
    RequireMinRank(params, "the variable", batch_dims + 1);
    Gather(c, params, batch_dims, batch_dims);
  };
}

void GatherNd(KernelContext& c, const Tensor& params, bool ignore_bad) {
  const Tensor& indices = c.Input(1);
  RequireMinRank(params, "params", 1);
  RequireMinRank(indices, "indices", 1);
  if (indices.shape().last() > params.rank()) {
    throw InvalidArgument("indices: {} coordinates are too many for shape {}", indices.shape().last(), params.shape());
  }
  const auto depth = static_cast<int>(indices.shape().last());
  Shape shape = indices.shape().Slice(0, indices.rank() - 1);
  const int64_t count = shape.size();
  shape.Extend(params.shape().Slice(depth, params.rank()));
  if (count > 0 && params.size() == 0)
    throw InvalidArgument("params: cannot gather from the empty shape {}", params.shape());
  Tensor& output = ignore_bad ? c.ZeroOutput(0, params.dtype(), shape) : c.Output(0, params.dtype(), shape);
  GatherRows(c.run(), params, SliceNumbers(c, 1, count, depth, params.shape(), ignore_bad),
             params.shape().Product(depth, params.rank()), output);
}

Kernel PrepareGatherNd(const Attrs& attrs) {
  return [ignore_bad = IgnoresBadIndices(attrs)](KernelContext& c) { GatherNd(c, c.Input(0), ignore_bad); };
}

Kernel PrepareResourceGatherNd(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype")](KernelContext& c) {
    GatherNd(c, Variable::Loan(VariableInput(c, dtype), c.Input(1).size()).value(), false);
  };
}

Dims ParamsDims(const ShapeContext& c) {
  if (!c.attrs().op_name().starts_with("Resource")) return c.DimsOf(0);
  if (!c.Input(0).held.has_rank()) GiveUp();
  return {c.Input(0).held.dims().begin(), c.Input(0).held.dims().end()};
}

void GatherShape(ShapeContext& c) {
  const Dims params = ParamsDims(c), indices = c.DimsOf(1);
  int64_t batch_dims = c.attrs().Has("batch_dims") ? c.attrs().Int("batch_dims") : 0;
  if (batch_dims < 0) batch_dims += std::ssize(indices);
  c.Set(Dims(Joined(Without(params, 0), From(indices, batch_dims)).size(), kUnknown));
  const int64_t axis = c.input_count() > 2 ? c.Integer(2) : batch_dims;
  c.Set(Joined(Joined(Before(params, axis), From(indices, batch_dims)), Without(From(params, axis), 0)));
  if (!c.Input(0).lengths) return;
  Dims picked;
  for (const int64_t index : c.Integers(1)) picked.push_back(c.Lengths(0).at(index));
  c.Output().lengths = picked;
}

void GatherNdShape(ShapeContext& c) {
  const int64_t depth = At(c.DimsOf(1), -1);
  if (depth != kUnknown) c.Set(Joined(Without(c.DimsOf(1), -1), From(ParamsDims(c), depth)));
}

constexpr OpDef kOps[] = {
    {"Gather", "params: Tparams, indices: Tindices -> output: Tparams; validate_indices = true", Plain<ComputeGather>,
     kPure, GatherShape},
    {"GatherV2", "params: Tparams, indices: Tindices, axis: Taxis -> output: Tparams; batch_dims = 0", PrepareGatherV2,
     kPure, GatherShape},
    {"GatherNd", "params: Tparams, indices: Tindices -> output: Tparams; bad_indices_policy = ''", PrepareGatherNd,
     kPure, GatherNdShape},
    {"ResourceGather",
     "resource: resource, indices: Tindices -> output: dtype; batch_dims = 0, validate_indices = true",
     PrepareResourceGather, kReadsVariable, GatherShape},
    {"ResourceGatherNd", "resource: resource, indices: Tindices -> output: dtype", PrepareResourceGatherNd,
     kReadsVariable, GatherNdShape},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
