// The bodies of REST requests that run a model. Whatever is malformed is INVALID_ARGUMENT, with its line.
#pragma once

#include <string>
#include <string_view>

#include "io/batch.h"
#include "server/models/servable.h"

namespace plateau::core {

// Empty if the body has no "signature_name".
std::string ReadSignatureName(std::string_view body, const Account& account);

// It has `rows` unless the body had "inputs".
Batch ReadPredictBody(std::string_view body, const ServedSignature& signature, const Account& account);

// The "examples" as serialised tf.Examples, each with the features of "context".
Tensor ReadExamplesBody(std::string_view body, const ServedSignature& signature, const Account& account);

}  // namespace plateau::core
