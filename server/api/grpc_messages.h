// The messages of TensorFlow Serving's gRPC services, which server/proto/apis.proto defines. Nothing here needs gRPC.
//
// Tensors, Examples and results are read in place and written straight into the charged reply. As libprotobuf's
// objects they would be copied, and many small ones would take many times their size.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/api/inference.h"

namespace plateau::core {

// `path` is such as "/tensorflow.serving.PredictionService/Predict".
std::optional<Method> FindGrpcMethod(std::string_view path);

// The model that a call is for, once its method and body are set.
ModelSpec ReadModelSpec(const Call& call);

// For any method but kStatus and kReloadConfig. MultiInference has several runs, which are made here.
ReplyOrInference ReadGrpcRequest(const Servable& servable, const Call& call, bool as_tensor_content);

// A ReloadConfigResponse that tells of success.
std::string ReloadedMessage();

// Runs each request in assets.extra/tf_serving_warmup_requests below `path` so many times, if there is such a file.
void ReplayWarmUpRequests(const Servable& servable, const std::string& path, int rounds, const RunOptions& options);

}  // namespace plateau::core
