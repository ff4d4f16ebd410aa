#include "ops/control/element_shape.h"

#include <algorithm>

#include "ops/dispatch.h"

namespace plateau::core {
namespace {

constexpr int64_t kAnyLength = PartialShape::kUnknownDim;

// Returns the rank.
template <class T>
int CopyDims(std::span<const T> from, int64_t* to) {
  if (from.size() > kMaxRank)
    throw InvalidArgument("element_shape: expected at most {} dimensions, got {}", kMaxRank, from.size());
  for (const T dim : from) {
    if (dim < kAnyLength) throw InvalidArgument("element_shape: expected dimensions of -1 or more, got {}", dim);
    *to++ = dim;
  }
  return static_cast<int>(from.size());
}

}  // namespace

ElementShape::ElementShape(std::span<const int64_t> dims) { rank_ = CopyDims(dims, dims_); }

ElementShape::ElementShape(const PartialShape& declared) {
  if (declared.has_rank()) rank_ = CopyDims(declared.dims(), dims_);
}

ElementShape::ElementShape(const Tensor& encoded) {
  VisitType(IndexTypes(), encoded.dtype(), [&]<class T>() {
    if (encoded.rank() == 1) {
      rank_ = CopyDims(encoded.Values<T>(), dims_);
    } else if (encoded.rank() != 0 || encoded.Values<T>()[0] != kAnyLength) {
      throw InvalidArgument("element_shape: expected a vector or the scalar -1, got {}", encoded);
    }
  });
}

bool ElementShape::is_known() const { return has_rank() && std::ranges::count(dims(), kAnyLength) == 0; }

bool ElementShape::Admits(const Shape& shape) const {
  return std::ranges::equal(dims(), shape.dims(),
                            [](int64_t known, int64_t dim) { return known == kAnyLength || known == dim; });
}

void ElementShape::Merge(const ElementShape& other) {
  if (!has_rank()) *this = other;
  if (!other.has_rank()) return;
  const auto agree = [](int64_t a, int64_t b) { return a == b || a == kAnyLength || b == kAnyLength; };
  if (!std::ranges::equal(dims(), other.dims(), agree)) ThrowMismatch(other.ToString());
  for (int axis = 0; axis < rank_; ++axis) dims_[axis] = std::max(dims_[axis], other.dims_[axis]);
}

ElementShape ElementShape::WithoutFirstAxis() const {
  if (rank_ == 0) throw InvalidArgument("expected elements of rank 1 or more, got scalars");
  return has_rank() ? ElementShape(dims().subspan(1)) : ElementShape();
}

Shape ElementShape::ToShape() const {
  if (!is_known())
    throw InvalidArgument("the elements' shape is known only as {}, and no element tells the rest", ToString());
  return Shape(dims());
}

std::string ElementShape::ToString() const { return (has_rank() ? PartialShape(dims()) : PartialShape()).ToString(); }

void ElementShape::ThrowMismatch(const std::string& other) const {
  throw InvalidArgument("expected elements of shape {}, got {}", ToString(), other);
}

}  // namespace plateau::core
