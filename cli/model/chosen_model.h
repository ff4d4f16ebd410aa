#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/batch.h"
#include "io/schema.h"
#include "session/model.h"

namespace plateau::core {

// Which model to load, and what to run in it, as the command line says.
struct ModelChoice {
  // These options as they would be typed.
  std::string ToArguments() const;
  ModelOptions ToOptions() const { return {tags, session}; }

  std::string path;
  std::optional<std::vector<std::string>> tags;
  std::string signature;
  // Tensors of the graph, in place of a signature. Without feeds, the placeholders that the fetches need are fed.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  SessionOptions session;
};

std::vector<Tensor> RunOnce(const Signature& signature, const Batch& batch);
// Returns the error of a run of `batch`, prefixed with `source` if that is not empty, and with the row that caused it.
Error Explain(const Error& error, const Signature& signature, const Batch& batch, std::string_view source);
// RunOnce, with its errors explained.
std::vector<Tensor> RunBatch(const Signature& signature, const Batch& batch, std::string_view source = "");

// A loaded model, and the signature that a command runs. The constructor throws if that signature does not compile.
class ChosenModel {
 public:
  explicit ChosenModel(const ModelChoice& choice);

  const Model& model() const { return model_; }
  const Signature& signature() const { return *signature_; }
  const SignatureDef& definition() const { return signature_->definition(); }
  const Schema& schema() const { return *schema_; }

 private:
  Model model_;
  std::optional<Signature> defined_;
  const Signature* signature_;
  std::optional<Schema> schema_;
};

}  // namespace plateau::core
