#pragma once

#include <string>

namespace plateau::core {

// The bytes of a saved_model.pb with these signatures:
//
//   serving_default  x -> y = factor * x
//   pair             x, tag -> y, tag, tag_bytes
//   offset           x, offset (by default 100) -> sum
//   count            x -> count, a scalar
//   fill             dims -> y, a tensor of that shape
//   regress          Examples with a float "x" -> outputs = factor * x
//   classify         the same, and a string "name" -> classes = name, scores = factor * x
//   thousands        any Examples -> scores, 4,096 for each
//   endless          x -> y, and `never`, which does not end
//   stall            x -> y = x, which ends only if every element is 0
//   stateful         x -> y = x, and it sets a variable
//   exotic           needs an op that does not exist
std::string ScalingModel(int factor);

// x -> y = softmax(x), where x is declared to have four elements.
std::string SoftmaxOfFourModel();

// One whose serving_default needs an op that does not exist.
std::string UnrunnableModel();

// A TFRecord file's bytes for one record.
std::string TfRecord(const std::string& record);

}  // namespace plateau::core
