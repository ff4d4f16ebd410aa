// The bodies of REST requests that run a model. The command line's reader guesses at what a file means; this one takes
// only the forms that TensorFlow Serving does. Whatever is malformed is INVALID_ARGUMENT, with its line and column.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/models/servable.h"

namespace plateau::core {

// Empty if the body has no "signature_name".
std::string ReadSignatureName(std::string_view body, const Account& account);

struct PredictBody {
  std::vector<Tensor> inputs;        // One for each input of the signature, without a value if it is not given.
  std::optional<int64_t> instances;  // How many, unless it had "inputs".
};
PredictBody ReadPredictBody(std::string_view body, const ServedSignature& signature, const Account& account);

// The "examples" as serialised tf.Examples, each with the features of "context".
Tensor ReadExamplesBody(std::string_view body, const ServedSignature& signature, const Account& account);

}  // namespace plateau::core
