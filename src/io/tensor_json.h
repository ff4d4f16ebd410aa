// Tensors as TensorFlow Serving spells them: nested lists, with bytes as {"b64": "..."}.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "io/batch.h"
#include "io/json_reader.h"
#include "io/json_writer.h"
#include "io/value_list.h"

namespace plateau::core {

// Whether the value is an object of named values, and not {"b64": ...}.
bool IsNamedValues(JsonValue value);

// Appends a value that is not a list.
void ReadJsonElement(JsonValue value, const ReadOptions& options, ValueList& values);
// Appends the elements of `value` and returns its shape. Numbers may be quoted. Errors give the position, and then
// `subject`, such as "input 'price'".
Shape ReadJsonTensor(JsonValue value, std::string_view subject, const ReadOptions& options, ValueList& values);

// A part of a tensor: the elements from `first` on, in the shape `dims`.
struct TensorPart {
  static TensorPart Whole(const Tensor& tensor) { return {&tensor, 0, tensor.shape().dims()}; }
  static TensorPart Row(const Tensor& tensor, int64_t row) {
    return {&tensor, row * tensor.shape().Product(1, tensor.rank()), tensor.shape().dims().subspan(1)};
  }

  const Tensor* tensor;
  int64_t first;
  std::span<const int64_t> dims;
};

// Strings go as base64 if they are not UTF-8, or if `key` ends in "_bytes".
void WriteJsonTensor(JsonWriter& json, std::string_view key, const TensorPart& part);

}  // namespace plateau::core
