// Classify and Regress: signatures of a fixed form, which take serialised tf.Examples.
#pragma once

#include <cstdint>
#include <string_view>

#include "io/value_list.h"
#include "server/api/inference.h"

namespace plateau::core {

// Each example with the features of `context`, which is itself an Example.
Tensor JoinExamples(std::string_view context, const ValueList& examples, const Account& account);

// All but the reply, for kClassify or kRegress. A signature of another form is INVALID_ARGUMENT.
Inference InferenceOnExamples(Method method, const ServedSignature& signature, Tensor examples);

// A signature may give labels, scores or both. What it lacks is empty, or zero.
class Classifications {
 public:
  Classifications(std::span<const Output> outputs, int64_t examples);

  int64_t examples() const { return shape_[0]; }
  int64_t classes() const { return shape_[1]; }
  std::string_view Label(int64_t example, int64_t index) const;
  float Score(int64_t example, int64_t index) const;

 private:
  Shape shape_;
  Tensor labels_;
  Tensor scores_;
};

// A float32 vector, with a value for each example.
Tensor Regressions(std::span<const Output> outputs, int64_t examples);

}  // namespace plateau::core
