#include "ops/array/reshaped.h"

#include "ops/array/index_list.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

// What the -1 among `sizes` stands for. When they have a zero, the zeros on both sides are left out.
int64_t InferSize(const Shape& from, const IndexList& sizes) {
  int64_t known = 1, unknowns = 0, total = from.size();
  for (int64_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] > 0) known = CheckedMultiply(known, sizes[axis]);
    if (sizes[axis] == -1 && ++unknowns > 1) throw InvalidArgument("shape: only one size may be -1");
    if (sizes[axis] != 0) continue;
    total = 1;
    for (const int64_t dim : from.dims()) total *= std::max<int64_t>(dim, 1);
  }
  return total / known;
}

}  // namespace

Shape Reshaped(KernelContext& c, const Shape& from, int sizes_input) {
  const Tensor& input = c.Input(sizes_input);
  if (input.rank() > 1) throw InvalidArgument("shape: expected a vector, got shape {}", input.shape());
  const IndexList sizes(input);
  Shape shape;
  for (int64_t axis = 0; axis < sizes.size(); ++axis)
    shape.Append(sizes[axis] == -1 ? InferSize(from, sizes) : sizes[axis]);
  if (shape.size() != from.size()) {
    throw InvalidArgument("cannot reshape {}, which has {} elements, to {}", from, from.size(),
                          ListToString(c.Indices(sizes_input)));
  }
  return shape;
}

}  // namespace plateau::core
