#include "session/model.h"

#include <algorithm>
#include <filesystem>

#include "base/log.h"
#include "base/text.h"
#include "graph/import.h"
#include "memory/pages.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

MetaGraph ChooseMetaGraph(const std::vector<MetaGraph>& meta_graphs,
                          const std::optional<std::vector<std::string>>& tags) {
  if (!tags && meta_graphs.size() == 1) return meta_graphs[0];
  return SelectMetaGraph(meta_graphs, tags.value_or(std::vector<std::string>{"serve"}));
}

std::shared_ptr<const Graph> ImportGraph(const MetaGraph& meta_graph, const std::string& path, const Account& account) {
  try {
    return ImportGraphDef(Graph(), meta_graph.blob, meta_graph.graph_def, account);
  } catch (Error& error) {
    error.Prepend(fmt::format("cannot read the graph of '{}'", path));
    throw;
  }
}

fs::path FolderOf(const std::string& path) {
  std::error_code ignored;
  const fs::path absolute = fs::absolute(path, ignored);
  return fs::is_directory(absolute, ignored) ? absolute : absolute.parent_path();
}

fs::path AssetPath(const fs::path& folder, const AssetFile& asset) { return folder / "assets" / asset.filename; }

// Caches such as Hugging Face's make a model of links to files that lie elsewhere. Its folder is then also where
// its graph really lies. Any other link out of the folder leads nowhere.
FileAccess ModelFiles(const fs::path& folder) {
  FileAccess files;
  files.AllowReading(folder);
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    std::error_code missing;
    const fs::path target = fs::canonical(folder / name, missing);
    if (missing) continue;
    files.AllowReading(target.parent_path());
    break;
  }
  return files;
}

// Restore and init both take the assets' paths, which nothing is fed afterwards.
class Initializer {
 public:
  Initializer(Session& session, const MetaGraph& meta_graph, const fs::path& folder, const RunOptions& options)
      : session_(session), graph_(session.graph()), options_(options) {
    for (const AssetFile& asset : meta_graph.assets) Feed(asset.tensor, AssetPath(folder, asset));
  }

  void Feed(const std::string& tensor, const fs::path& path) {
    const Endpoint feed = graph_->FindTensor(tensor);
    if (std::ranges::count(feeds_, feed) > 0) return;
    feeds_.push_back(feed);
    values_.push_back(Tensor::Allocate({session_.budget(), Use::kWorkspaces}, DType::kString, {}));
    values_.back().SetString(0, path.native());
  }

  void Run(const std::string& op, std::string_view purpose) const {
    std::vector<const Tensor*> values;
    values.reserve(values_.size());
    for (const Tensor& value : values_) values.push_back(&value);
    try {
      const int32_t target = graph_->FindTensor(op).node;
      session_.RunOnce({feeds_, {}, {&target, 1}}, values, options_);
    } catch (Error& error) {
      // Its lines of missing things stay as they are, for whoever lists them.
      if (error.code() != Code::kUnimplemented) error.Prepend(purpose);
      throw;
    }
  }

 private:
  Session& session_;
  std::shared_ptr<const Graph> graph_;
  const RunOptions& options_;
  std::vector<Endpoint> feeds_;
  std::vector<Tensor> values_;
};

// As in TensorFlow, a model without a checkpoint has nothing to restore. But one whose variables folder holds only
// part of one is a copy that did not finish, and restoring reports which file is missing.
bool HasCheckpoint(const fs::path& folder) {
  std::error_code ignored;
  for (fs::directory_iterator file(folder / "variables", ignored); file != fs::directory_iterator();
       file.increment(ignored)) {
    if (file->path().filename().native().starts_with("variables")) return true;
  }
  return false;
}

bool HasVariables(const Graph& graph) {
  for (int32_t id = 0; id < graph.size(); ++id) {
    if (const std::string& op = graph.node(id).op; op == "VarHandleOp" || op == "VariableV2" || op == "Variable")
      return true;
  }
  return false;
}

}  // namespace

Model::Model(const std::string& path, const std::optional<std::vector<std::string>>& tags,
             const SessionOptions& options, const RunOptions& load_options) {
  const Account account{MakeModelBudget(path, options), Use::kGraph};
  meta_graph_ = ChooseMetaGraph(ReadMetaGraphs(path, account), tags);
  const std::shared_ptr<const Graph> graph = ImportGraph(meta_graph_, path, account);
  meta_graph_.blob->Evict();

  const fs::path folder = FolderOf(path);
  folder_ = folder;
  session_ = std::make_unique<Session>(graph, account.budget, options, ModelFiles(folder));

  if (!meta_graph_.restore_op.empty() && HasCheckpoint(folder)) {
    Initializer restore(*session_, meta_graph_, folder, load_options);
    restore.Feed(meta_graph_.restore_filename_tensor, folder / "variables" / "variables");
    restore.Run(meta_graph_.restore_op, "cannot restore the variables");
  }
  if (!meta_graph_.init_op.empty()) {
    Initializer(*session_, meta_graph_, folder, load_options).Run(meta_graph_.init_op, "cannot initialise the model");
  }

  // TensorFlow loads such a model too, and the caller may mean to run its initialisers.
  if (!meta_graph_.restore_op.empty() && !HasCheckpoint(folder) && HasVariables(*graph) &&
      account.budget->usage(Use::kWeights).count == 0) {
    missing_checkpoint_ = NotFound(
        "the model has variables, but {} holds no checkpoint to give them values. The model may be only partly copied: "
        "copy it again",
        (folder / "variables").native());
    LogWarning(missing_checkpoint_->message());
  }

  signatures_.reserve(meta_graph_.signatures.size());
  for (const SignatureDef& definition : meta_graph_.signatures) {
    if (const std::optional<Error>& problem = signatures_.emplace_back(*session_, definition).problem()) {
      LogWarning(fmt::format("signature '{}' of {} cannot run: {}", definition.key, path, problem->what()));
    }
  }
  meta_graph_.blob->Evict();
  // Compiling takes, for a moment, several times what the plans then hold.
  NoteFreedHeap(4 * account.budget->usage(Use::kPlans).bytes);
}

void Model::RequireAssets() const {
  for (const AssetFile& asset : meta_graph_.assets) {
    const fs::path file = AssetPath(folder_, asset);
    if (std::error_code ignored; !fs::exists(file, ignored))
      throw NotFound("the asset {} is missing. The model may be only partly copied: copy it again", file.native());
  }
}

const Signature& Model::FindSignature(std::string_view key) const {
  if (key.empty() && signatures_.size() == 1) return signatures_[0];
  const std::string_view wanted = key.empty() ? "serving_default" : key;
  for (const Signature& signature : signatures_) {
    if (signature.definition().key == wanted) return signature;
  }
  if (signatures_.empty()) throw NotFound("the model has no signatures; feed and fetch its tensors by name instead");
  std::vector<std::string_view> keys;
  keys.reserve(signatures_.size());
  for (const Signature& signature : signatures_) keys.emplace_back(signature.definition().key);
  throw NotFound("the model has no signature '{}'; it has '{}'", wanted, JoinTexts(keys, "', '"));
}

}  // namespace plateau::core
