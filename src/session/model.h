// A loaded SavedModel or frozen graph.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/meta_graph.h"
#include "session/session.h"

namespace plateau::core {

// A signature, compiled at load.
class Signature {
 public:
  Signature(Session& session, SignatureDef definition);

  // With the dtypes that the graph has, and its shapes where it contradicts the declared ones.
  const SignatureDef& definition() const { return definition_; }
  // Why it cannot run, if it cannot. For UNIMPLEMENTED, the message has one line for each thing that is missing.
  const std::optional<Error>& problem() const { return problem_; }

  // Takes one input and one result for each in the definition, in its order. An input may be null, which leaves it
  // to the graph: that works if it has a default or is not needed.
  void Run(std::span<const Tensor* const> inputs, std::span<Tensor> results, const RunOptions& options = {}) const;

 private:
  Session* session_;
  SignatureDef definition_;
  std::vector<Endpoint> feeds_;
  std::vector<Endpoint> fetches_;
  bool has_shared_inputs_ = false;  // Two keys name one tensor.
  Callable callable_;
  std::optional<Error> problem_;
};

class Model {
 public:
  // Restores variables, runs the init op and compiles each signature. One that cannot run is logged and does not
  // block the others. Without `tags`, takes the only meta graph, or else the one tagged just "serve".
  Model(const std::string& path, const std::optional<std::vector<std::string>>& tags, const SessionOptions& options,
        const RunOptions& load_options = {});

  const MetaGraph& meta_graph() const { return meta_graph_; }
  Session& session() const { return *session_; }
  std::span<const Signature> signatures() const { return signatures_; }

  // Set when the model loaded, but with no values for its variables.
  const std::optional<Error>& missing_checkpoint() const { return missing_checkpoint_; }
  // NOT_FOUND if one is missing. A load reads only the assets that its initialisers need; a run may read the others.
  void RequireAssets() const;

  // Leaves the serialised bytes to the graph alone, so that closing the session frees them too.
  void ForgetProto() {
    meta_graph_.proto = meta_graph_.graph_def = {};
    meta_graph_.blob = nullptr;
  }

  // An empty key means "serving_default", or else the only signature. NOT_FOUND lists the keys that exist.
  const Signature& FindSignature(std::string_view key) const;

 private:
  std::string folder_;
  MetaGraph meta_graph_;
  std::unique_ptr<Session> session_;
  std::vector<Signature> signatures_;
  std::optional<Error> missing_checkpoint_;
};

}  // namespace plateau::core
