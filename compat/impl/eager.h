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
  std::shared_ptr<TF_Tensor> lender;                     // Only if the value is borrowed.
  plateau::core::eager::Value value;
};
