#pragma once

#include <string>
#include <string_view>

namespace plateau::core {

// Where an op that is not built into TensorFlow's CPU runtime comes from, as the end of a sentence: "it is a custom op
// of TensorFlow Addons". Empty if its name does not tell.
std::string ExplainOrigin(std::string_view op);

}  // namespace plateau::core
