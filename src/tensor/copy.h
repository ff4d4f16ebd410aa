// Moving elements of any dtype between tensors, and making tensors that outlive a run.
#pragma once

#include <cstdint>
#include <cstring>

#include "tensor/tensor.h"

namespace plateau::core {

// As memcpy and memset, but they heed the current deadline, as all of this file does.
void CopyManyBytes(void* to, const void* from, size_t size);
void ZeroBytes(void* to, size_t size);
inline void CopyBytes(void* to, const void* from, size_t size) {
  if (size > size_t{4} << 20) return CopyManyBytes(to, from, size);
  std::memcpy(to, from, size);
}

void CopyStringsOrHandles(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index, int64_t count);

// Copies `count` consecutive elements. The caller has checked the ranges, and that the dtypes are the same.
// Only plain elements may be copied into one tensor from several threads.
inline void CopyElements(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index, int64_t count) {
  if (!IsPlain(to.dtype())) return CopyStringsOrHandles(from, from_index, to, to_index, count);
  const size_t width = ElementSize(to.dtype());
  if (count > 0) CopyBytes(to.mutable_bytes() + to_index * width, from.bytes() + from_index * width, count * width);
}

// Sets the elements [to_index, to_index + count) to the first element of `value`.
void FillElements(const Tensor& value, Tensor& to, int64_t to_index, int64_t count);
// Sets every element to zero, false, the empty string or a null handle.
void FillZeros(Tensor& tensor);

Tensor Copy(const Account& account, const Tensor& tensor);
Tensor Copy(Workspace& workspace, const Tensor& tensor);

// For storing in an Object that lives about as long as a run: the tensor itself, or a copy if it is borrowed.
Tensor Own(Workspace& workspace, Tensor tensor);

// For storing in a resource or returning to the caller: a tensor that shares nothing, wastes little, and is charged
// to `account`. It is the same memory when `tensor` was the sole owner of a block of about its size.
Tensor Keep(const Account& account, Tensor tensor);

}  // namespace plateau::core
