// Indices whose last axis holds coordinates, as GatherNd and ScatterNd take them.
#pragma once

#include <span>

#include "base/pace.h"
#include "ops/array/index_list.h"
#include "ops/attrs.h"

namespace plateau::core {

inline bool IgnoresBadIndices(const Attrs& attrs) {
  return attrs.Has("bad_indices_policy") && attrs.Choice("bad_indices_policy", {"IGNORE", "", "DEFAULT", "ERROR"}) == 0;
}

// Input `input` holds `count` tuples of coordinates in the first `depth` axes of `shape`. Returns the number of the
// slice that each names. One that is out of range is an error, or else -1.
inline std::span<const int64_t> SliceNumbers(KernelContext& c, int input, int64_t count, int depth, const Shape& shape,
                                             bool ignore_bad) {
  const std::span<const int64_t> coordinates = c.Indices(input);
  const std::span<int64_t> slices = c.Scratch<int64_t>(count);
  for (const int64_t i : Paced(count)) {
    const std::span<const int64_t> tuple = coordinates.subspan(i * depth, depth);
    int64_t slice = 0;
    for (int axis = 0; axis < depth && slice >= 0; ++axis) {
      slice = InRange(tuple[axis], shape[axis]) ? slice * shape[axis] + tuple[axis] : -1;
    }
    if (slice < 0 && !ignore_bad) {
      throw InvalidArgument("indices[{}]: {} does not index into shape {}", i, ListToString(tuple), shape);
    }
    slices[i] = slice;
  }
  return slices;
}

}  // namespace plateau::core
