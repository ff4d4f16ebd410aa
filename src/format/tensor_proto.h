// TensorProto and TensorShapeProto. Whatever is malformed is INVALID_ARGUMENT.
#pragma once

#include <string>
#include <string_view>

#include "base/callback.h"
#include "tensor/tensor.h"

namespace plateau::core {

PartialShape DecodePartialShape(std::string_view proto);
// The rank and every dimension must be known.
Shape DecodeShape(std::string_view proto);
std::string EncodeShape(const PartialShape& shape);

// What a TensorProto says that it holds.
struct TensorHeader {
  DType dtype = DType::kInvalid;
  std::string_view shape_proto;
};
TensorHeader DecodeTensorHeader(std::string_view proto);

Tensor DecodeTensor(std::string_view proto, const Account& account);
// Fills `tensor` with the values of `proto`, whatever dtype and shape that declares. As in TensorFlow, the last
// value stands for any that are missing, and no value at all means zeros.
void DecodeTensorValues(std::string_view proto, Tensor& tensor);

// The bytes that TensorFlow's SerializeTensor gives. Handles are UNIMPLEMENTED.
std::string EncodeTensor(const Tensor& tensor);
// The same, written where `allocate` says.
void EncodeTensor(const Tensor& tensor, Callback<char*(size_t size)> allocate);

// With the values in the field for their dtype, such as float_val, where TensorFlow Serving's clients look for them.
std::string EncodeTensorAsFields(const Tensor& tensor);
void EncodeTensorAsFields(const Tensor& tensor, Callback<char*(size_t size)> allocate);
// Only those fields, without the dtype and the shape, written where `allocate` says.
void EncodeValueFields(const Tensor& tensor, Callback<char*(size_t size)> allocate);

// Makes each element of a bool tensor 0 or 1, after it was filled with foreign bytes. Leaves other dtypes alone.
void NormalizeBools(Tensor& tensor);

}  // namespace plateau::core
