#pragma once

#include "plateau/tensor.h"
#include "session/leak_report.h"
#include "tensor/tensor.h"

namespace plateau {

struct [[gnu::visibility("hidden")]] Tensor::State {
  core::Tensor value;
  core::LeakRecord record;
};

// Between the public tensor and the core's.
struct TensorAccess {
  // One without a value if the public tensor has none.
  static const core::Tensor& Unwrap(const Tensor& tensor);
  static Tensor WrapOutput(core::Tensor value, std::string_view model, std::string_view fetch);
};

}  // namespace plateau
