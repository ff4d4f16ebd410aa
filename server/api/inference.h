// A request that has been read and has yet to run, which it may do together with others.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "server/api/call.h"
#include "server/models/servable.h"

namespace plateau::core {

// It is valid as long as its servable.
struct Inference {
  std::vector<Output> Run(const RunOptions& options) const { return signature->Call(inputs, keys, options); }

  const Signature* signature = nullptr;
  std::vector<Tensor> inputs;
  std::vector<std::string_view> keys;  // The keys of the wanted outputs. Empty means all of them.
  std::function<Reply(std::span<const Output>)> write_reply;
  int64_t examples = 0;  // For Classify and Regress.
};

// Reading a request gives either a finished reply or an inference to run.
using ReplyOrInference = std::variant<Reply, Inference>;

}  // namespace plateau::core
