// Row splits: row i of a ragged axis has the items from splits[i] up to splits[i + 1].
#pragma once

#include <cstdint>
#include <span>

#include "ops/kernel_context.h"

namespace plateau::core {

// Splits must start at 0 and never fall.
inline void RequireSplits(std::span<const int64_t> splits) {
  if (splits.empty() || splits[0] != 0) throw InvalidArgument("splits: expected a vector that starts with 0");
  for (const size_t i : Paced(1, splits.size())) {
    if (splits[i] < splits[i - 1])
      throw InvalidArgument("splits[{}]: expected {} or more, got {}", i, splits[i - 1], splits[i]);
  }
}

// An input that splits exactly `items` items into rows.
inline std::span<const int64_t> SplitsInput(KernelContext& c, int input, int64_t items) {
  c.Input(input, "splits", 1);
  const std::span<const int64_t> splits = c.Indices(input);
  RequireSplits(splits);
  if (splits.back() != items) throw InvalidArgument("splits: expected to end with {}, got {}", items, splits.back());
  return splits;
}

// The first `levels` inputs, outermost first, where the next input has the values.
inline std::span<const std::span<const int64_t>> NestedSplitsInput(KernelContext& c, int levels) {
  if (c.Input(levels).rank() == 0) throw InvalidArgument("values: expected rank 1 or more, got a scalar");
  const auto nested = c.Scratch<std::span<const int64_t>>(levels);
  int64_t items = c.Input(levels).dim(0);
  for (int level = levels - 1; level >= 0; --level) {
    nested[level] = SplitsInput(c, level, items);
    items = std::ssize(nested[level]) - 1;
  }
  return nested;
}

inline void SetSplitsOutput(KernelContext& c, int output, DType dtype, std::span<const int64_t> splits) {
  if (dtype == DType::kInt32 && splits.back() > INT32_MAX)
    throw InvalidArgument("{} items are too many for int32 splits", splits.back());
  c.SetIndexOutput(output, dtype, {std::ssize(splits)}, splits);
}

}  // namespace plateau::core
