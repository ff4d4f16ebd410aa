// Single elements of tensors whose dtype is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "base/float8.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Returns `visit(T())` for the T that stores `dtype`. Quantised dtypes are their integers; complex ones, their parts.
template <class Visit>
auto VisitStorage(DType dtype, const Visit& visit) {
  // clang-format off
  switch (dtype) {
    case DType::kFloat32: case DType::kComplex64: return visit(float{});
    case DType::kFloat64: case DType::kComplex128: return visit(double{});
    case DType::kFloat16: return visit(Float16{});
    case DType::kBFloat16: return visit(BFloat16{});
    case DType::kFloat8E5M2: return visit(Float8E5M2{});
    case DType::kFloat8E4M3FN: return visit(Float8E4M3FN{});
    case DType::kInt8: case DType::kQInt8: return visit(int8_t{});
    case DType::kInt16: case DType::kQInt16: return visit(int16_t{});
    case DType::kInt32: case DType::kQInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    case DType::kUInt8: case DType::kQUInt8: case DType::kBool: return visit(uint8_t{});
    case DType::kUInt16: case DType::kQUInt16: return visit(uint16_t{});
    case DType::kUInt32: return visit(uint32_t{});
    case DType::kUInt64: return visit(uint64_t{});
    default: throw Unimplemented("a tensor of {} cannot be read from or written to a file", dtype);
  }
  // clang-format on
}

// The `index`th T at `bytes`, which need not be aligned.
template <class T>
T LoadElement(const std::byte* bytes, int64_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return value;
}

// The nearest double to the `index`th number at `bytes`. A complex element is two numbers.
double NumberAt(DType dtype, const std::byte* bytes, int64_t index);

// An element that is not a string, in the fewest digits that read back as it: "0.1", "2.0", "NaN", "true", "1.0-2.0j".
std::string ElementText(const Tensor& tensor, int64_t index);

}  // namespace plateau::core
