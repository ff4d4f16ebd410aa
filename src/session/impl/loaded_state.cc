#include "session/impl/loaded_state.h"

#include <algorithm>

#include "base/text.h"
#include "compile/unsupported.h"
#include "format/file.h"
#include "ops/data/iterator.h"
#include "resource/container.h"
#include "resource/loadable.h"
#include "resource/table.h"
#include "resource/variable.h"
#include "session/impl/misfits.h"

namespace plateau::core {
namespace {

using Kind = StateUse::Kind;
using First = StateUse::First;

// "the table 'a'", or "the tables 'a', 'b', 'c' and 4 more".
std::string NameSome(std::string_view noun, const std::vector<std::string_view>& names) {
  constexpr size_t kMostNamed = 3;
  const std::span<const std::string_view> named(names.data(), std::min(names.size(), kMostNamed));
  return fmt::format("the {}{} '{}'{}", noun, names.size() > 1 ? "s" : "", JoinTexts(named, "', '"),
                     names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : "");
}

std::string MissingAsset(std::string_view path) {
  return fmt::format("the asset {} is missing. The model may be only partly copied: copy it again", path);
}

std::optional<Error> TryToOpen(const FileAccess& files, std::string_view path) {
  try {
    const std::string allowed = files.ForReading(path);
    if (!IsFolder(allowed)) const File file(allowed);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace

std::vector<Obstacle> ObstaclesIn(const Error& error, Obstacle::Kind kind) {
  const auto* unsupported = dynamic_cast<const Unsupported*>(&error);
  if (unsupported == nullptr) {
    return {{error.code() == Code::kUnimplemented ? Obstacle::Kind::kOp : kind, error.code(),
             std::string(error.message())}};
  }
  std::vector<Obstacle> obstacles;
  for (const Gap& gap : unsupported->gaps()) obstacles.push_back({Obstacle::Kind::kOp, error.code(), gap.ToString()});
  return obstacles;
}

LoadedState::LoadedState(Session& session, const MetaGraph& meta_graph, ModelFolder folder, const RunOptions& options)
    : session_(session),
      folder_(std::move(folder)),
      is_saved_model_(!meta_graph.proto.empty()),
      has_saver_(!meta_graph.restore_op.empty()),
      has_object_graph_(meta_graph.has_object_graph) {
  for (const AssetFile& asset : meta_graph.assets) assets_.insert(folder_.Asset(asset));
  if (has_saver_) Restore(meta_graph, options);
  if (!meta_graph.init_op.empty()) Initialize(meta_graph, options);
  FindStartedIterators(meta_graph);
  // Only now, so that an init op which looks in such a table does not stop the load.
  for (const auto& [kind, name] : unrestored_) {
    if (kind == Kind::kMutableTable) session_.NoteUnrestoredTable(name);
  }
}

// As in TensorFlow, a model without a checkpoint loads, since the host may mean to run its initialisers.
void LoadedState::Restore(const MetaGraph& meta_graph, const RunOptions& options) {
  if (!folder_.HasCheckpoint()) {
    for (const StateUse& use : UsesOf(meta_graph.restore_op)) unrestored_.emplace(use.kind, use.name);
    return;
  }
  try {
    RunOp(meta_graph, meta_graph.restore_op, /*restores=*/true, options);
  } catch (Error& error) {
    NoteFailure(error, "cannot restore the variables");
    return;
  }
  const std::shared_ptr<const Graph> graph = session_.graph()->snapshot();
  session_.Inspect(
      [&](const ResourceContainer& resources, const FileAccess&) { misfits_ = FindMisfits(*graph, resources); });
}

void LoadedState::Initialize(const MetaGraph& meta_graph, const RunOptions& options) {
  if (!unrestored_.empty()) {
    init_lacked_checkpoint_ = std::ranges::any_of(UsesOf(meta_graph.init_op), [&](const StateUse& use) {
      return use.first != First::kFills && IsRestorable(use);
    });
  }
  // After a failed restore it is still run, to learn which ops it lacks. Its other failures would only be consequences.
  const bool has_failed = !failure_.runs();
  try {
    RunOp(meta_graph, meta_graph.init_op, /*restores=*/false, options);
  } catch (Error& error) {
    if (has_failed && error.code() != Code::kUnimplemented) return;
    if (init_lacked_checkpoint_) failure_.obstacles.push_back(MissingCheckpoint());
    NoteFailure(error, "cannot initialise the model");
  }
}

// Restore and init both take the assets' paths, which nothing is fed afterwards.
void LoadedState::RunOp(const MetaGraph& meta_graph, const std::string& op, bool restores, const RunOptions& options) {
  const std::shared_ptr<SharedGraph> graph = session_.graph();
  std::vector<Endpoint> feeds;
  std::vector<Tensor> paths;
  const auto feed = [&](const std::string& tensor, const std::string& path) {
    const Endpoint endpoint = graph->FindTensor(tensor);
    if (std::ranges::count(feeds, endpoint) > 0) return;
    feeds.push_back(endpoint);
    paths.emplace_back(Tensor::Allocate({session_.budget(), Use::kWorkspaces}, DType::kString, {})).SetString(0, path);
  };
  for (const AssetFile& asset : meta_graph.assets) feed(asset.tensor, folder_.Asset(asset));
  if (restores) feed(meta_graph.restore_filename_tensor, folder_.checkpoint_prefix());
  std::vector<const Tensor*> values;
  for (const Tensor& path : paths) values.push_back(&path);
  const int32_t target = graph->FindTensor(op).node;
  session_.RunOnce({feeds, {}, {&target, 1}}, values, options);
}

std::vector<StateUse> LoadedState::UsesOf(const std::string& op) const {
  try {
    const std::shared_ptr<const Graph> graph = session_.graph()->snapshot();
    const int32_t target = graph->FindTensor(op).node;
    return SurveyCall(session_.budget(), *graph, {.targets = {&target, 1}}).state;
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
    return {};  // An op that is not valid could not have filled anything.
  }
}

void LoadedState::FindStartedIterators(const MetaGraph& meta_graph) {
  const std::shared_ptr<const Graph> graph = session_.graph()->snapshot();
  // Few models have an iterator, and the rest are spared a second survey of each signature.
  bool has_iterator = false;
  for (int32_t id = 0; id < graph->size(); ++id) has_iterator |= graph->node(id).op.starts_with("Iterator");
  if (!has_iterator) return;
  for (const SignatureDef& signature : meta_graph.signatures) {
    for (const TensorSpec& output : signature.outputs) {
      for (const StateUse& use : UsesOf(output.tensor)) {
        if (use.kind == Kind::kIterator && use.first != First::kReads) started_iterators_.insert(use.name);
      }
    }
  }
}

void LoadedState::NoteFailure(Error& error, std::string_view purpose) {
  error.Prepend(purpose);
  const Code code = error.code();
  if (code == Code::kResourceExhausted || code == Code::kCancelled || code == Code::kDeadlineExceeded)
    throw Error(error);
  std::ranges::move(ObstaclesIn(error, Obstacle::Kind::kFile), std::back_inserter(failure_.obstacles));
}

bool LoadedState::IsEmpty(const StateUse& use, const ResourceContainer& resources) const {
  if (use.kind == Kind::kFile || use.first == First::kFills) return false;
  if (use.kind == Kind::kAnonymousTable) return use.first == First::kReads;
  if (use.kind == Kind::kIterator) {
    if (use.first != First::kReads || started_iterators_.contains(use.name)) return false;
    const auto iterator = std::dynamic_pointer_cast<Iterator>(resources.Find(Iterator::ResourceName(use.name)));
    return !iterator || !iterator->initialized();
  }
  if (init_lacked_checkpoint_) return true;
  // A call that looks first can cope with an empty resource, but would then not answer as the saved model does.
  if (use.first == First::kMayFill && !IsRestorable(use)) return false;
  const Handle resource = resources.Find(use.name);
  if (const auto* variable = dynamic_cast<const Variable*>(resource.get())) return !variable->initialized();
  if (const auto* table = dynamic_cast<const StaticTable*>(resource.get())) return !table->initialized();
  if (const auto* forest = dynamic_cast<const Loadable*>(resource.get())) return !forest->loaded();
  if (use.kind != Kind::kMutableTable) return true;
  const auto* table = dynamic_cast<const Table*>(resource.get());
  return IsRestorable(use) && (table == nullptr || table->size() == 0);
}

// A signature gets the path of an asset from a variable, in which the init op has left it.
std::optional<Obstacle> LoadedState::JudgeFile(const StateUse& use, const ResourceContainer& resources,
                                               const FileAccess& files) const {
  if (use.first != First::kReads) return std::nullopt;
  if (use.kind == Kind::kFile) {
    const std::optional<Error> error = TryToOpen(files, use.name);
    if (!error) return std::nullopt;
    return Obstacle{Obstacle::Kind::kGraph, error->code(),
                    fmt::format("the graph reads the file '{}': {}", use.name, error->message())};
  }
  const auto variable = std::dynamic_pointer_cast<Variable>(resources.Find(use.name));
  if (assets_.empty() || !variable || variable->dtype() != DType::kString || !variable->initialized())
    return std::nullopt;
  const Tensor value = variable->Read();
  if (value.size() != 1 || !assets_.contains(value.Values<String>()[0].view())) return std::nullopt;
  const std::string_view path = value.Values<String>()[0];
  const std::optional<Error> error = TryToOpen(files, path);
  if (!error) return std::nullopt;
  return Obstacle{Obstacle::Kind::kFile, error->code(),
                  error->code() == Code::kNotFound
                      ? MissingAsset(path)
                      : fmt::format("the asset {} cannot be read: {}", path, error->message())};
}

// TensorFlow restores such a value too, and leaves it to the ops to fail, or to answer with another model's weights.
std::optional<Obstacle> LoadedState::JudgeShape(const StateUse& use, const ResourceContainer& resources) const {
  const auto misfit = misfits_.find(use.name);
  if (misfit == misfits_.end() || use.kind != Kind::kVariable || use.first == First::kFills) return std::nullopt;
  const auto variable = std::dynamic_pointer_cast<Variable>(resources.Find(use.name));
  if (!variable || !variable->initialized()) return std::nullopt;
  const Shape held = variable->Read().shape();
  if (misfit->second.Admits(held)) return std::nullopt;
  return Obstacle{Obstacle::Kind::kFile, Code::kInvalidArgument,
                  fmt::format("the checkpoint in {} gives the variable '{}' the shape {}, and the graph declares {}. "
                              "The two may come from different exports: copy the model again",
                              folder_.checkpoint_prefix().parent_path().native(), use.name, held, misfit->second)};
}

void LoadedState::RequireAssets() const {
  for (const std::string& path : assets_) {
    if (!IsFile(path) && !IsFolder(path)) throw Error(Code::kNotFound, MissingAsset(path));
  }
}

std::vector<StateUse> LoadedState::Unmet(std::span<const StateUse> uses) const {
  std::vector<StateUse> unmet;
  if (!failure_.runs()) return unmet;  // What the load would have filled is unknown.
  session_.Inspect([&](const ResourceContainer& resources, const FileAccess& files) {
    std::ranges::copy_if(uses, std::back_inserter(unmet), [&](const StateUse& use) {
      return IsEmpty(use, resources) || JudgeFile(use, resources, files) || JudgeShape(use, resources);
    });
  });
  return unmet;
}

bool LoadedState::MissesCheckpoint(std::span<const StateUse> uses) const {
  return !unrestored_.empty() && std::ranges::any_of(Unmet(uses), [&](const StateUse& use) {
    return init_lacked_checkpoint_ || IsRestorable(use);
  });
}

std::vector<Obstacle> LoadedState::Judge(std::span<const StateUse> uses) const {
  std::vector<Obstacle> obstacles;
  if (uses.empty()) return obstacles;
  if (MissesCheckpoint(uses)) obstacles.push_back(MissingCheckpoint());
  std::map<Kind, std::vector<std::string_view>> empty;
  session_.Inspect([&](const ResourceContainer& resources, const FileAccess& files) {
    for (const StateUse& use : uses) {
      if (std::optional<Obstacle> obstacle = JudgeFile(use, resources, files)) obstacles.push_back(*obstacle);
      if (std::optional<Obstacle> obstacle = JudgeShape(use, resources)) obstacles.push_back(*obstacle);
      if (!init_lacked_checkpoint_ && !IsRestorable(use) && IsEmpty(use, resources))
        empty[use.kind].emplace_back(use.name);
    }
  });
  for (const auto& [kind, names] : empty) obstacles.push_back(NeverFilled(kind, names));
  return obstacles;
}

std::vector<StateUse> LoadedState::WeightsAmong(std::span<const StateUse> uses) const {
  std::vector<StateUse> weights;
  for (const auto& [kind, name] : unrestored_) weights.push_back({kind, name, First::kReads});
  for (const auto& [name, shape] : misfits_) weights.push_back({Kind::kVariable, name, First::kReads});
  if (has_saver_) return weights;
  std::ranges::copy_if(uses, std::back_inserter(weights),
                       [](const StateUse& use) { return use.kind == Kind::kVariable; });
  return weights;
}

Obstacle LoadedState::MissingCheckpoint() const {
  return {Obstacle::Kind::kFile, Code::kFailedPrecondition,
          fmt::format("{} holds no checkpoint (variables.index and variables.data-*), so the model's variables and "
                      "tables are empty. The model may be only partly copied: copy it again",
                      folder_.checkpoint_prefix().parent_path().native())};
}

Obstacle LoadedState::NeverFilled(Kind kind, const std::vector<std::string_view>& names) const {
  if (kind == Kind::kIterator) {
    return {Obstacle::Kind::kState, Code::kFailedPrecondition,
            fmt::format("neither an init op nor a signature starts {}. Export the model with its initializer in the "
                        "main_op, or run that in the session first",
                        NameSome("iterator", names))};
  }
  if (kind == Kind::kForest) {
    return {Obstacle::Kind::kState, Code::kFailedPrecondition,
            fmt::format("neither a checkpoint nor an init op loads {}. Export the model again, with the forest as an "
                        "attribute of the object that is saved",
                        NameSome("decision forest", names))};
  }
  if (kind == Kind::kAnonymousTable) {
    return {Obstacle::Kind::kState, Code::kFailedPrecondition,
            fmt::format("each run makes {} anew, and nothing fills it. Export the model without "
                        "experimental_is_anonymous=True",
                        NameSome("anonymous table", names))};
  }
  const std::string_view way_out =
      has_object_graph_
          ? "A Keras 3 model that was saved with tf.saved_model.save has this fault: export it with "
            "model.export(folder) instead. In any other, make each an attribute of the object that is saved"
      : kind != Kind::kVariable ? "Export the model with main_op=tf.compat.v1.tables_initializer()"
      : is_saved_model_         ? "Export the model with a saver that lists each, or with a main_op that initialises it"
                                : "Export the model as a SavedModel with its variables, or freeze them into constants";
  return {Obstacle::Kind::kState, Code::kFailedPrecondition,
          fmt::format("neither a checkpoint nor an init op fills {}. {}",
                      NameSome(kind == Kind::kVariable ? "variable" : "table", names), way_out)};
}

}  // namespace plateau::core
