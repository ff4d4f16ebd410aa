// A SavedModel, a frozen graph or an imported one, with its session. The headers of this folder are all that a front
// end needs of the runtime: a front end translates, and they decide.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "session/signature.h"

namespace plateau::core {

struct ModelOptions {
  using Tags = std::vector<std::string>;

  // If not set: the only meta graph, or else the one tagged just "serve".
  std::optional<Tags> tags;
  SessionOptions session;
  RunOptions run;                      // For the restore op and the init op.
  std::shared_ptr<SharedGraph> graph;  // An empty one to load into. It stays empty if the load fails.

  // For tools that look at a model.
  bool is_quiet = false;        // Signatures that cannot run are not logged.
  bool takes_any_tags = false;  // Where `tags` is not set and nothing is tagged "serve", the first meta graph will do.
  bool survives_failure = false;  // If restoring or initialising fails, the signatures are still judged on their ops.
};

class Model {
 public:
  // Takes the folder of a SavedModel, the file of a frozen graph, or a file:// URL of either. Restores the variables,
  // runs the init op and compiles each signature. One that cannot run is logged, and does not block the others.
  explicit Model(const std::string& path, const ModelOptions& options = {});
  // A graph that the caller imports into. It has no files and no signatures.
  Model(std::shared_ptr<SharedGraph> graph, const SessionOptions& options);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  Session& session() const { return *session_; }

  std::span<const Signature> signatures() const { return signatures_; }
  // "serving_default", or else the only signature. Null if there is neither.
  const Signature* DefaultSignature() const;
  // An empty key is the default signature. NOT_FOUND lists the keys that exist.
  const Signature& FindSignature(std::string_view key) const;
  // A signature of these tensors. Without feeds, it takes the placeholders that the fetches need.
  Signature DefineSignature(std::span<const std::string> feeds, std::span<const std::string> fetches) const;
  // For a graph without signatures: all that it computes, from all of its placeholders. It has no outputs.
  Signature WholeGraph() const;

  // Why restoring or initialising failed. Without the option `survives_failure`, the constructor throws that.
  const Verdict& load_verdict() const;
  // Throws unless the model can take the place of one that works: each signature has its files, the default signature
  // runs, and at least one does.
  void RequireServable() const;
  // NOT_FOUND if the model lists an asset that is not there, whether or not anything is known to read it.
  void RequireAssets() const;

  // What the file says.
  const ModelOptions::Tags& tags() const;
  const std::vector<ModelOptions::Tags>& tag_sets() const;
  const std::string& tensorflow_version() const;
  // With its links resolved.
  std::string folder() const;
  bool is_saved_model() const;
  // Each lends serialised bytes to `read`. They are freed with the graph, and are then CANCELLED.
  void ReadMetaGraphDef(Callback<void(std::string_view)> read) const;
  void ReadGraphDef(Callback<void(std::string_view)> read) const;
  // A SignatureDefMap of TensorFlow Serving, with the signatures as the file has them.
  std::string SerializeSignatures() const;

 private:
  struct Source;

  const Source& source() const;

  std::unique_ptr<Session> session_;
  std::unique_ptr<const Source> source_;  // Null for an imported graph.
  std::vector<Signature> signatures_;
};

}  // namespace plateau::core
