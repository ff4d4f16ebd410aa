// What the survey and the ops of forests must agree on.
#pragma once

#include <string>
#include <string_view>

#include "ops/attrs.h"

namespace plateau::core {

inline constexpr std::string_view kForestFamily = "Decision forests";

// The first versions of YDF's ops find their model by a name instead of a handle.
inline std::string ResourceOfNamedForest(const Attrs& attrs) {
  return "simple_ml_model_serving:" + attrs.Text("model_identifier");
}

}  // namespace plateau::core
