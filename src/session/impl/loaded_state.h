#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compile/survey.h"
#include "session/impl/model_folder.h"
#include "session/session.h"
#include "session/verdict.h"

namespace plateau::core {

// What the error says that Plateau lacks, thing by thing, or else the error as one obstacle of this kind.
std::vector<Obstacle> ObstaclesIn(const Error& error, Obstacle::Kind kind);

// Gives a model's variables and tables their contents, and judges whether a call would find what it needs there.
// It does not change after its constructor, and is safe on any thread.
class LoadedState {
 public:
  // Runs the restore op and the init op. If one fails for a reason that lies in the model, that is `failure`.
  LoadedState(Session& session, const MetaGraph& meta_graph, ModelFolder folder, const RunOptions& options);

  Session& session() const { return session_; }
  const ModelFolder& folder() const { return folder_; }
  const Verdict& failure() const { return failure_; }

  void RequireAssets() const;

  // Those of `uses` that would not find what they need now.
  std::vector<StateUse> Unmet(std::span<const StateUse> uses) const;
  // Explains them.
  std::vector<Obstacle> Judge(std::span<const StateUse> uses) const;
  // Whether one of them is a table or a variable that the absent checkpoint would have filled.
  bool MissesCheckpoint(std::span<const StateUse> uses) const;

  // A graph without signatures does not say which of its tables and files matter, nor which of its variables a host
  // initialises. So of its `uses`, only the weights count, and only when none were restored or they do not fit.
  std::vector<StateUse> WeightsAmong(std::span<const StateUse> uses) const;

 private:
  using Name = std::pair<StateUse::Kind, std::string>;

  void Restore(const MetaGraph& meta_graph, const RunOptions& options);
  void Initialize(const MetaGraph& meta_graph, const RunOptions& options);
  void RunOp(const MetaGraph& meta_graph, const std::string& op, bool restores, const RunOptions& options);
  std::vector<StateUse> UsesOf(const std::string& op) const;
  void FindStartedIterators(const MetaGraph& meta_graph);
  void NoteFailure(Error& error, std::string_view purpose);

  bool IsRestorable(const StateUse& use) const { return unrestored_.contains({use.kind, use.name}); }
  bool IsEmpty(const StateUse& use, const ResourceContainer& resources) const;
  std::optional<Obstacle> JudgeFile(const StateUse& use, const ResourceContainer& resources,
                                    const FileAccess& files) const;
  std::optional<Obstacle> JudgeShape(const StateUse& use, const ResourceContainer& resources) const;
  Obstacle MissingCheckpoint() const;
  Obstacle NeverFilled(StateUse::Kind kind, const std::vector<std::string_view>& names) const;

  Session& session_;
  const ModelFolder folder_;
  const bool is_saved_model_;
  const bool has_saver_;
  const bool has_object_graph_;
  std::set<std::string, std::less<>> assets_;    // Their paths.
  std::set<Name> unrestored_;                    // What the restore op would have filled, had there been a checkpoint.
  std::map<std::string, PartialShape> misfits_;  // Variables that were restored with another shape than this one.
  std::set<std::string> started_iterators_;      // Those that some signature initialises.
  bool init_lacked_checkpoint_ = false;  // The init op looked at some of that, so nothing that it made can be trusted.
  Verdict failure_;
};

}  // namespace plateau::core
