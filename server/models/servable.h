// One loaded version of a model. Any number of threads may use it at once.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "io/schema.h"
#include "server/options.h"
#include "session/model.h"

namespace plateau::core {

struct ServedSignature {
  const Signature* operator->() const { return &signature; }

  const Signature& signature;
  Schema schema{signature};
};

class Servable {
 public:
  // Throws if the model is not fit to replace a working version.
  Servable(std::string name, int64_t version, const std::string& path, const LoadOptions& options,
           const RunOptions& load_options);

  const std::string& name() const { return name_; }
  int64_t version() const { return version_; }
  const std::optional<BatchingOptions>& batching() const { return batching_; }
  Session& session() const { return model_.session(); }
  const Budget& budget() const { return *model_.session().budget(); }
  // A serialised SignatureDefMap, with the signatures as the file has them.
  const std::string& signature_map() const { return signature_map_; }

  // An empty key is the default signature. One that does not exist is an error with the code `if_missing`, which
  // differs among TensorFlow Serving's methods.
  const ServedSignature& FindSignature(std::string_view key, Code if_missing) const;

 private:
  const std::string name_;
  const int64_t version_;
  const std::optional<BatchingOptions> batching_;
  const Model model_;
  const std::string signature_map_;
  std::map<const Signature*, ServedSignature> served_;
};

}  // namespace plateau::core
