#include "ops/control/pieces.h"

#include <cstring>

#include "base/pace.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

Tensor View(Tensor whole, int64_t first_element, const Shape& shape) {
  whole.Narrow(first_element, shape);
  return whole;
}

}  // namespace

Shape RowShape(const Tensor& tensor) {
  if (tensor.rank() == 0) throw InvalidArgument("expected a tensor of rank 1 or more, got a scalar");
  return tensor.shape().WithAxisRemoved(0);
}

void CutIntoRows(KernelContext& c, int input, StorePiece store) {
  const Shape row = RowShape(c.Input(input));
  const Tensor whole = Own(c.run().workspace, c.TakeInput(input));
  for (const int64_t i : Paced(whole.dim(0))) store(i, View(whole, i * row.size(), row));
}

void CutByLengths(KernelContext& c, int input, std::span<const int64_t> lengths, StorePiece store) {
  const int64_t width = RowShape(c.Input(input)).size(), rows = c.Input(input).dim(0);
  int64_t total = 0;
  for (const int64_t length : Paced(lengths)) {
    if (length < 0) throw InvalidArgument("lengths: expected no negative value, got {}", length);
    total = CheckedAdd(total, length);
  }
  if (total != rows) throw InvalidArgument("lengths: expected a sum of {}, got {}", rows, total);

  const Tensor whole = Own(c.run().workspace, c.TakeInput(input));
  for (int64_t i = 0, first_row = 0; i < std::ssize(lengths); first_row += lengths[i++]) {
    CountWork();
    store(i, View(whole, first_row * width, whole.shape().WithDim(0, lengths[i])));
  }
}

void Joiner::Append(const Tensor& piece, int64_t size) {
  if (piece.has_value()) {
    CopyElements(piece, 0, output_, filled_, size);
  } else if (IsPlain(output_.dtype()) && size > 0) {
    const size_t width = ElementSize(output_.dtype());
    std::memset(output_.mutable_bytes() + filled_ * width, 0, size * width);
  }
  filled_ += size;
}

}  // namespace plateau::core
