// The messages of TensorFlow Serving's gRPC services, read and written in the wire format. Nothing here needs gRPC.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/api/call.h"

namespace plateau::core {

// `path` is such as "/tensorflow.serving.PredictionService/Predict".
std::optional<Method> FindGrpcMethod(std::string_view path);

ModelSpec ReadModelSpec(Method method, std::string_view request);

// The response to a call whose method and model are set.
Reply AnswerGrpc(const Catalog& catalog, const Call& call);

// Runs the requests in assets.extra/tf_serving_warmup_requests below `path`, if there is such a file.
void ReplayWarmUpRequests(const Servable& servable, const std::string& path, const RunOptions& options);

}  // namespace plateau::core
