// Dealing rows out to several tensors, and putting them back together.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// The shape of what `data` has for each element of `keys`.
Shape ShapePerKey(const Tensor& data, const Tensor& keys) {
  if (data.rank() < keys.rank() || data.shape().Slice(0, keys.rank()) != keys.shape()) {
    throw InvalidArgument("data: expected a shape that starts with {}, got {}", keys.shape(), data.shape());
  }
  return data.shape().Slice(keys.rank(), data.rank());
}

void ComputeDynamicPartition(KernelContext& c) {
  const Tensor& data = c.Input(0);
  const Shape row_shape = ShapePerKey(data, c.Input(1));
  const std::span<const int64_t> partitions = c.Indices(1);
  RequireInRange(partitions, "partitions", c.output_count());

  // A counting sort, after which ends[p] is where the rows of partition p end.
  const std::span<int64_t> ends = c.Scratch<int64_t>(c.output_count()),
                           rows = c.Scratch<int64_t>(std::ssize(partitions));
  PacedFill(ends, 0);
  for (const int64_t partition : Paced(partitions)) ++ends[partition];
  for (int64_t total = 0; int64_t & end : Paced(ends)) total += std::exchange(end, total);
  for (int64_t row = 0; const int64_t partition : Paced(partitions)) rows[ends[partition]++] = row++;

  for (int i = 0; i < c.output_count(); ++i) {
    const int64_t first = i == 0 ? 0 : ends[i - 1], count = ends[i] - first;
    Tensor& output = c.Output(i, data.dtype(), row_shape.WithAxisInserted(0, count));
    GatherRows(c.run(), data, rows.subspan(first, count), row_shape.size(), output);
  }
}

// Rows that no index names are zero.
Kernel PrepareDynamicStitch(const Attrs& attrs) {
  return [count = static_cast<int>(attrs.IntAtLeast("N", 1))](KernelContext& c) {
    const Shape row_shape = ShapePerKey(c.Input(count), c.Input(0));
    int64_t rows = 0;
    for (int i = 0; i < count; ++i) {
      if (ShapePerKey(c.Input(count + i), c.Input(i)) != row_shape) {
        throw InvalidArgument("data[{}]: expected rows of shape {}, got shape {}", i, row_shape,
                              c.Input(count + i).shape());
      }
      for (const int64_t index : Paced(c.Input(i).Values<int32_t>())) {
        if (index < 0) throw InvalidArgument("indices[{}]: expected no negative value, got {}", i, index);
        rows = std::max(rows, index + 1);
      }
    }
    Tensor& output = c.ZeroOutput(0, c.Input(count).dtype(), row_shape.WithAxisInserted(0, rows));
    for (int i = 0; i < count; ++i) ScatterRows(c.Input(count + i), c.Indices(i), row_shape.size(), output);
  };
}

void PartitionShape(ShapeContext& c) { c.SetAll(Inserting(From(c.DimsOf(0), std::ssize(c.DimsOf(1))), 0, kUnknown)); }

void StitchShape(ShapeContext& c) {
  c.Set(Inserting(From(c.DimsOf(c.input_count() / 2), std::ssize(c.DimsOf(0))), 0, kUnknown));
}

constexpr OpDef kOps[] = {
    {"DynamicPartition", "data: T, partitions: int32 -> outputs: num_partitions * T", Plain<ComputeDynamicPartition>,
     kPure, PartitionShape},
    {"DynamicStitch", "indices: N * int32, data: N * T -> merged: T", PrepareDynamicStitch, kPure, StitchShape},
    {"ParallelDynamicStitch", "indices: N * int32, data: N * T -> merged: T", PrepareDynamicStitch, kPure, StitchShape},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
