#include "server/models/servable.h"

#include "format/file.h"
#include "server/models/config.h"
#include "server/models/version_folders.h"

namespace plateau::core {
namespace {

std::optional<BatchingOptions> BatchingFor(const std::string& path, const LoadOptions& options) {
  const std::string own = path + "/batching_params.pbtxt";
  if (!options.batching || !options.batching_per_model) return options.batching;
  return IsFile(own) ? std::optional(ReadBatchingOptions(own)) : std::nullopt;
}

bool IsFrozenGraph(const std::string& path, const LoadOptions& options, const RunOptions& load_options) try {
  return !Model(path, {ModelOptions::Tags(), options.session, load_options}).is_saved_model();
} catch (const Error&) {
  return false;
}

std::string SignaturesOf(const Model& model, const std::string& path) {
  if (!model.is_saved_model()) throw NotASavedModel(path);
  return model.SerializeSignatures();
}

}  // namespace

Servable::Servable(std::string name, int64_t version, const std::string& path, const LoadOptions& options,
                   const RunOptions& load_options) try
    : name_(std::move(name)),
      version_(version),
      batching_(BatchingFor(path, options)),
      model_(path, {options.tags, options.session, load_options}),
      signature_map_(SignaturesOf(model_, path)) {
  model_.RequireServable();
  for (const Signature& signature : model_.signatures()) served_.emplace(&signature, ServedSignature{signature});
} catch (const Error& error) {
  // Loading a frozen graph fails for its missing tags, but it is more useful to say that it is not a SavedModel.
  if (error.code() == Code::kNotFound && IsFrozenGraph(path, options, load_options)) throw NotASavedModel(path);
  throw;
}

const ServedSignature& Servable::FindSignature(std::string_view key, Code if_missing) const {
  const Signature* signature = nullptr;
  try {
    signature = &model_.FindSignature(key);
  } catch (const Error& error) {
    throw Error(if_missing, error.message());
  }
  signature->RequireCompiled();
  return served_.at(signature);
}

}  // namespace plateau::core
