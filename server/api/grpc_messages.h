// The messages of TensorFlow Serving's gRPC services, which server/proto/apis.proto defines. Nothing here needs gRPC.
//
// Tensors, Examples and results are read in place and written straight into the charged reply. As libprotobuf's
// objects they would be copied, and many small ones would take many times their size.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/api/call.h"

namespace plateau::core {

// `path` is such as "/tensorflow.serving.PredictionService/Predict".
std::optional<Method> FindGrpcMethod(std::string_view path);

// The model that a call is for, once its method and body are set.
ModelSpec ReadModelSpec(const Call& call);

// The response to a call whose method and model are set.
Reply AnswerGrpc(const Catalog& catalog, const Call& call);

// Runs the requests in assets.extra/tf_serving_warmup_requests below `path`, if there is such a file.
void ReplayWarmUpRequests(const Servable& servable, const std::string& path, const RunOptions& options);

}  // namespace plateau::core
