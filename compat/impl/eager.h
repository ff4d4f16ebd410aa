#pragma once

#include <memory>

#include "compat/impl/entry_points.h"
#include "session/eager_context.h"

struct TFE_Context {
  // Shared with its ops, and with the handles of its resources, which a binding's collector deletes in any order.
  std::shared_ptr<plateau::core::EagerContext> context;
  TFE_ContextDevicePlacementPolicy policy;
};

struct TFE_TensorHandle {
  std::shared_ptr<plateau::core::EagerContext> context;  // Only for resources and variants.
  plateau::core::eager::Value value;
};

namespace plateau::compat {

// The tensor's elements, as a value that outlives it.
eager::Value EagerValueOf(const TF_Tensor* tensor);

}  // namespace plateau::compat
