// TensorFlow Serving's REST API: its routes, its replies and its errors. Nothing here needs an HTTP library.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "server/api/inference.h"

namespace plateau::core {

// Sets the call's method and model from a route below /v1/models. Any other is INVALID_ARGUMENT.
void ParseRestRoute(std::string_view verb, std::string_view path, Call& call);

// For any method but kStatus. A gzipped body may inflate to `max_body_bytes`.
ReplyOrInference ReadRestRequest(const Servable& servable, const Call& call, size_t max_body_bytes);

std::string ErrorJson(std::string_view message);
int HttpStatusOf(Code code);

}  // namespace plateau::core
