// Folding the rows of one tensor into the rows of another: the arithmetic of scatters and segment reductions.
#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

namespace plateau::core {

enum class Combine : uint8_t {
  kAssign,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  // Where either value is NaN, these keep the one that was there, as TensorFlow's scatters do.
  kMin,
  kMax,
  // These take the new one, as its reductions do.
  kMinOrNew,
  kMaxOrNew,
  // These give NaN, as its ops on two sparse tensors do.
  kMinOrNaN,
  kMaxOrNaN,
};

// Throws UNIMPLEMENTED unless CombineRows takes this dtype.
void RequireCombinable(Combine how, DType dtype);

// Sets every element to the value that combining leaves alone: 0, 1, or the highest or lowest finite value.
void FillIdentity(Combine how, Tensor& tensor);

// For each i in order, combines row `from_rows[i]` of `from` into row `to_rows[i]` of `to`, which is another tensor
// of the same dtype. With no `from_rows` that is row i. A negative target is skipped; the caller has checked the rest.
// An integer divisor of zero is INVALID_ARGUMENT, before anything is written.
void CombineRows(Combine how, const Tensor& from, std::span<const int64_t> from_rows, Tensor& to,
                 std::span<const int64_t> to_rows, int64_t width);

}  // namespace plateau::core
