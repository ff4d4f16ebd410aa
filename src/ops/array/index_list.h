#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ops/kernel_context.h"

namespace plateau::core {

// The elements of a signed integer tensor, read where they lie. For short lists of axes and sizes, where widening
// them into scratch would cost as much as the op.
class IndexList {
 public:
  explicit IndexList(const Tensor& tensor) : data_(tensor.bytes()), size_(tensor.size()), dtype_(tensor.dtype()) {
    if (dtype_ != DType::kInt32 && dtype_ != DType::kInt64 && dtype_ != DType::kInt16 && dtype_ != DType::kInt8) {
      throw InvalidArgument("expected signed integers, got {}", dtype_);
    }
  }

  int64_t size() const { return size_; }
  int64_t operator[](int64_t i) const {
    if (dtype_ == DType::kInt32) return At<int32_t>(i);
    if (dtype_ == DType::kInt64) return At<int64_t>(i);
    return dtype_ == DType::kInt16 ? At<int16_t>(i) : At<int8_t>(i);
  }

 private:
  template <class T>
  T At(int64_t i) const {
    return reinterpret_cast<const T*>(data_)[i];
  }

  const std::byte* data_;
  int64_t size_;
  DType dtype_;
};

// An input that must be a vector of `size` integers.
inline IndexList IndexVector(KernelContext& c, int i, std::string_view name, int64_t size) {
  const Tensor& tensor = c.Input(i, name, 1);
  if (tensor.size() != size) throw InvalidArgument("{}: expected {} values, got {}", name, size, tensor.size());
  return IndexList(tensor);
}

// An input of any rank that must hold one integer.
inline int64_t SingleIndex(KernelContext& c, int i, std::string_view name) {
  if (c.Input(i).size() != 1) throw InvalidArgument("{}: expected one value, got shape {}", name, c.Input(i).shape());
  return IndexList(c.Input(i))[0];
}

inline void RequireMinRank(const Tensor& tensor, std::string_view name, int rank) {
  if (tensor.rank() < rank) {
    throw InvalidArgument("{}: expected rank {} or more, got shape {}", name, rank, tensor.shape());
  }
}

inline void RequireShape(const Tensor& tensor, std::string_view name, const Shape& shape) {
  if (tensor.shape() != shape) throw InvalidArgument("{}: expected shape {}, got {}", name, shape, tensor.shape());
}

inline bool InRange(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

// Each index must be in [0, limit), where the limit is not negative.
inline void RequireInRange(std::span<const int64_t> indices, std::string_view name, int64_t limit) {
  for (const size_t i : Paced(indices.size())) {
    if (!InRange(indices[i], limit)) {
      throw InvalidArgument("{}[{}]: expected a value in [0, {}), got {}", name, i, limit, indices[i]);
    }
  }
}

}  // namespace plateau::core
