// Making and indexing ragged tensors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/ragged/splits.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

template <class T>
int64_t RangeSize(T start, T limit, T delta) {
  if (delta == 0) throw InvalidArgument("deltas: expected values other than 0");
  if (delta > 0 ? limit < start : limit > start) return 0;
  if constexpr (std::is_integral_v<T>) {
    const auto low = static_cast<uint64_t>(std::min(start, limit)),
               high = static_cast<uint64_t>(std::max(start, limit));
    const uint64_t step = delta > 0 ? static_cast<uint64_t>(delta) : 0 - static_cast<uint64_t>(delta);
    const uint64_t size = (high - low) / step + ((high - low) % step != 0 ? 1 : 0);
    if (size <= INT64_MAX) return static_cast<int64_t>(size);
  } else {
    const int64_t size = Truncate<int64_t>(std::ceil(std::abs((limit - start) / delta)));
    if (size >= 0) return size;
  }
  throw InvalidArgument("the range from {} to {} by {} is too long", start, limit, delta);
}

// The length of the inputs that are vectors. Scalars stand for every row.
int64_t RangeCount(KernelContext& c) {
  const Tensor* vector = nullptr;
  for (int i = 0; i < 3; ++i) {
    if (c.Input(i).rank() == 0) continue;
    if (vector == nullptr) vector = &c.Input(i, "starts, limits and deltas", 1);
    RequireShape(c.Input(i), "starts, limits and deltas", vector->shape());
  }
  return vector == nullptr ? 1 : vector->size();
}

Kernel PrepareRaggedRange(const Attrs& attrs) {
  return ForTypes<SignedTypes>(attrs.Type("T"), [splits_type = attrs.Type("Tsplits")]<class T>(KernelContext& c) {
    const int64_t rows = RangeCount(c);
    const auto at = [&c](int input, int64_t row) {
      return c.Input(input).Values<T>()[c.Input(input).rank() == 0 ? 0 : row];
    };
    const std::span<int64_t> splits = c.Scratch<int64_t>(rows + 1);
    splits[0] = 0;
    for (const int64_t row : Paced(rows))
      splits[row + 1] = CheckedAdd(splits[row], RangeSize(at(0, row), at(1, row), at(2, row)));
    SetSplitsOutput(c, 0, splits_type, splits);

    const std::span<T> values = c.Output<T>(1, {splits.back()});
    for (const int64_t row : Paced(rows)) {
      const T delta = at(2, row);
      T value = at(0, row);
      for (const int64_t i : Paced(splits[row], splits[row + 1]))
        values[i] = std::exchange(value, WrappingAdd(value, delta));
    }
  });
}

// Writes the splits of the rows `rows` as an output, and returns the numbers of their items.
std::span<const int64_t> GatherLevel(KernelContext& c, std::span<const int64_t> splits, std::span<const int64_t> rows,
                                     int output, DType splits_type) {
  const std::span<int64_t> gathered = c.Scratch<int64_t>(std::ssize(rows) + 1);
  gathered[0] = 0;
  for (const size_t i : Paced(rows.size()))
    gathered[i + 1] = CheckedAdd(gathered[i], splits[rows[i] + 1] - splits[rows[i]]);
  SetSplitsOutput(c, output, splits_type, gathered);
  const std::span<int64_t> items = c.Scratch<int64_t>(gathered.back());
  for (const size_t i : Paced(rows.size()))
    PacedIota(items.begin() + gathered[i], items.begin() + gathered[i + 1], splits[rows[i]]);
  return items;
}

Kernel PrepareRaggedGather(const Attrs& attrs) {
  const auto levels = static_cast<int>(attrs.IntAtLeast("PARAMS_RAGGED_RANK", 1));
  return [levels, splits_type = attrs.Type("Tsplits")](KernelContext& c) {
    const auto nested = NestedSplitsInput(c, levels);
    const Tensor &values = c.Input(levels), &indices = c.Input(levels + 1);
    if (indices.rank() + levels != c.output_count() || indices.rank() == 0) {
      throw InvalidArgument("indices: expected rank {}, got shape {}", c.output_count() - levels, indices.shape());
    }
    std::span<const int64_t> rows = c.Indices(levels + 1);
    RequireInRange(rows, "indices", std::ssize(nested[0]) - 1);

    int output = 0;
    for (int axis = 1; axis < indices.rank(); ++axis) {
      const std::span<int64_t> uniform = c.Scratch<int64_t>(CheckedAdd(indices.shape().Product(0, axis), 1));
      for (const int64_t i : Paced(std::ssize(uniform))) uniform[i] = i * indices.dim(axis);
      SetSplitsOutput(c, output++, splits_type, uniform);
    }
    for (const std::span<const int64_t> splits : nested) rows = GatherLevel(c, splits, rows, output++, splits_type);
    GatherRows(c.run(), values, rows, values.shape().Product(1, values.rank()),
               c.Output(output, values.dtype(), values.shape().WithDim(0, std::ssize(rows))));
  };
}

constexpr OpDef kOps[] = {
    {"RaggedRange",
     "starts: T, limits: T, deltas: T -> rt_nested_splits: Tsplits, rt_dense_values: T; T = int32, Tsplits = int64",
     PrepareRaggedRange, kWidensHalves, shapes::OfRanks<1, 1>},
    {"RaggedGather",
     "params_nested_splits: PARAMS_RAGGED_RANK * Tsplits, params_dense_values: Tvalues, indices: Tindices -> "
     "output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, output_dense_values: Tvalues; Tsplits = int64",
     PrepareRaggedGather},
};
const OpFamily kFamily("Ragged tensors", kOps);

}  // namespace
}  // namespace plateau::core
