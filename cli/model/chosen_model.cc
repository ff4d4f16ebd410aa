#include "cli/model/chosen_model.h"

#include "base/text.h"
#include "cli/terminal/output.h"

namespace plateau::core {
namespace {

Error Located(Error error, const Batch& batch, std::string_view source) {
  if (const std::string where = batch.Where(); !where.empty()) error.Prepend(where);
  if (!source.empty()) error.Prepend(source);
  return error;
}

}  // namespace

std::string ModelChoice::ToArguments() const {
  std::string text = ShellQuote(path);
  if (tags) text += " --tags " + ShellQuote(JoinTexts(*tags, ","));
  if (!signature.empty()) text += " --signature " + ShellQuote(signature);
  for (const std::string& feed : feeds) text += " --feed " + ShellQuote(feed);
  for (const std::string& fetch : fetches) text += " --fetch " + ShellQuote(fetch);
  return text;
}

std::vector<Tensor> RunOnce(const Signature& signature, const Batch& batch) {
  std::vector<const Tensor*> inputs;
  for (const Tensor& input : batch.inputs) inputs.push_back(input.has_value() ? &input : nullptr);
  std::vector<Tensor> results(signature.definition().outputs.size());
  signature.Run(inputs, results);
  return results;
}

Error Explain(const Error& error, const Signature& signature, const Batch& batch, std::string_view source) {
  for (int64_t row = 0; batch.rows > 1 && row < batch.rows; ++row) {
    const Batch single = batch.Row(row);
    try {
      RunOnce(signature, single);
    } catch (const Error& row_error) {
      return Located(row_error, single, source);
    }
  }
  const std::string_view hint = batch.rows > 1 ? "\nEach of the rows runs alone, so try --batch-size 1." : "";
  return Located(Error(error.code(), fmt::format("{}{}", error.message(), hint)), batch, source);
}

std::vector<Tensor> RunBatch(const Signature& signature, const Batch& batch, std::string_view source) {
  try {
    return RunOnce(signature, batch);
  } catch (const Error& error) {
    throw Explain(error, signature, batch, source);
  }
}

ChosenModel::ChosenModel(const ModelChoice& choice) : model_(choice.path, choice.ToOptions()) {
  if (!choice.fetches.empty()) {
    signature_ = &defined_.emplace(model_.DefineSignature(choice.feeds, choice.fetches));
  } else if (model_.signatures().empty()) {
    throw NotFound("the model has no signatures; name the tensors to compute with --fetch (`plateau show` lists some)");
  } else {
    signature_ = &model_.FindSignature(choice.signature);
  }
  signature_->RequireCompiled();
  schema_.emplace(*signature_);
}

}  // namespace plateau::core
