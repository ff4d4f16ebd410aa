#include "ops/sparse/sparse_input.h"

#include <numeric>

#include "base/pace.h"
#include "ops/array/move.h"

namespace plateau::core {
namespace {

[[noreturn]] void ThrowOutOfBounds(Coordinates index, Coordinates dims) {
  throw InvalidArgument("the index {} is out of bounds for shape {}", ListToString(index), ListToString(dims));
}

}  // namespace

SparseInput::SparseInput(KernelContext& c, int indices, int values, int dense_shape)
    : indices_(c.Indices(indices)), dims_(c.Indices(dense_shape)), values_(&c.Input(values)) {
  RequireShapes(c.Input(indices), c.Input(dense_shape));
}

SparseInput::SparseInput(const Tensor& indices, const Tensor& values, const Tensor& dense_shape)
    : indices_(indices.Values<int64_t>()), dims_(dense_shape.Values<int64_t>()), values_(&values) {
  RequireShapes(indices, dense_shape);
}

void SparseInput::RequireShapes(const Tensor& indices, const Tensor& dense_shape) const {
  if (indices.rank() != 2 || values_->rank() != 1 || dense_shape.rank() != 1 || indices.dim(0) != size() ||
      indices.dim(1) != rank()) {
    throw InvalidArgument(
        "expected a sparse tensor's indices, values and dense shape as [n, rank], [n] and [rank], got {}, {} and {}",
        indices.shape(), values_->shape(), dense_shape.shape());
  }
  for (const int64_t dim : Paced(dims_)) {
    if (dim < 0) throw InvalidArgument("dense shape: expected no negative size, got {}", ListToString(dims_));
  }
}

void SparseInput::RequireInBounds() const {
  for (const int64_t i : Paced(size())) {
    for (int64_t axis = 0; axis < rank(); ++axis) {
      if (!InRange(Index(i)[axis], dims_[axis])) ThrowOutOfBounds(Index(i), dims_);
    }
  }
}

void SparseInput::RequireOrdered() const {
  RequireInBounds();
  for (const int64_t i : Paced(1, size())) {
    if (std::is_gteq(Compare(Index(i - 1), Index(i)))) {
      throw InvalidArgument("indices[{}]: {} is repeated or out of order", i, ListToString(Index(i)));
    }
  }
}

int64_t FlatIndex(Coordinates index, Coordinates dims) {
  int64_t flat = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!InRange(index[axis], dims[axis])) ThrowOutOfBounds(index, dims);
    flat = CheckedAdd(CheckedMultiply(flat, dims[axis]), index[axis]);
  }
  return flat;
}

std::span<const int64_t> SortedOrder(KernelContext& c, Coordinates indices, int64_t count, int64_t rank) {
  const std::span<int64_t> order = c.Scratch<int64_t>(count);
  PacedIota(order.begin(), order.end(), int64_t{0});
  const auto before = [=](int64_t a, int64_t b) {
    const std::strong_ordering result = Compare(indices.subspan(a * rank, rank), indices.subspan(b * rank, rank));
    return std::is_eq(result) ? a < b : std::is_lt(result);
  };
  if (!std::is_sorted(order.begin(), order.end(), Counting(before).callback()))
    PacedSort(order.begin(), order.end(), before);
  return order;
}

std::span<int64_t> OutputIndices(KernelContext& c, int output, Coordinates indices, int64_t rank,
                                 std::span<const int64_t> rows) {
  Tensor& gathered = c.Output(output, DType::kInt64, {std::ssize(rows), rank});
  GatherRows(c.run(), Tensor::Borrow(DType::kInt64, {std::ssize(indices)}, indices.data()), rows, rank, gathered);
  return gathered.MutableValues<int64_t>();
}

}  // namespace plateau::core
