#include "session/model.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "compile/node_facts.h"
#include "graph/import.h"
#include "graph/walk.h"
#include "memory/pages.h"
#include "session/impl/loaded_state.h"

namespace plateau::core {
namespace {

constexpr std::string_view kDefaultKey = "serving_default";

const MetaGraph& ChooseMetaGraph(const std::vector<MetaGraph>& meta_graphs, const ModelOptions& options) {
  const ModelOptions::Tags serve = {"serve"};
  const bool has_serve = std::ranges::count(meta_graphs, serve, &MetaGraph::tags) > 0;
  if (!options.tags && !has_serve && (meta_graphs.size() == 1 || options.takes_any_tags)) return meta_graphs[0];
  return SelectMetaGraph(meta_graphs, options.tags.value_or(serve));
}

std::shared_ptr<SharedGraph> ImportGraph(const MetaGraph& meta_graph, const std::string& path, const Account& account) {
  try {
    auto graph = ImportGraphDef(Graph(), meta_graph.blob, meta_graph.graph_def, account);
    meta_graph.blob->Evict();
    return std::make_shared<SharedGraph>(std::move(graph), account.budget);
  } catch (Error& error) {
    error.Prepend(fmt::format("cannot read the graph of '{}'", path));
    throw;
  }
}

// A tensor as the entry of a signature, with what its node declares of it.
TensorSpec DescribeTensor(const Graph& graph, const std::string& name) {
  const Endpoint endpoint = graph.FindTensor(name);
  const Node& node = graph.node(endpoint.node);
  const auto* dtype = node.attrs.FindAs<DType>("dtype");
  return {endpoint.output == 0 ? node.name : name, graph.TensorName(endpoint),
          dtype != nullptr ? *dtype : DType::kInvalid, DeclaredShape(graph, endpoint)};
}

std::vector<TensorSpec> PlaceholdersNeeded(const Graph& graph, std::span<const int32_t> roots) {
  std::vector<TensorSpec> placeholders;
  for (const int32_t id : NodesNeeded(graph, roots, {})) {
    const Node& node = graph.node(id);
    if (node.op.starts_with("Placeholder")) placeholders.push_back(DescribeTensor(graph, node.name));
  }
  std::ranges::sort(placeholders, {}, &TensorSpec::key);
  return placeholders;
}

}  // namespace

// What is kept of the file. The graph alone owns the serialised bytes, so that closing the session can free them.
struct Model::Source {
  Source(Session& session, const MetaGraph& chosen, std::vector<ModelOptions::Tags> all_tags, ModelFolder folder,
         const RunOptions& options)
      : state(session, chosen, std::move(folder), options),
        tags(chosen.tags),
        tag_sets(std::move(all_tags)),
        tensorflow_version(chosen.tensorflow_version),
        blob(chosen.blob),
        meta_graph_def(chosen.proto),
        graph_def(chosen.graph_def) {}

  void Lend(std::string_view bytes, Callback<void(std::string_view)> read) const {
    const std::shared_ptr<const Blob> held = blob.lock();
    if (!held) throw Cancelled("the session has been closed");
    read(bytes);
    held->Evict();
  }

  LoadedState state;
  ModelOptions::Tags tags;
  std::vector<ModelOptions::Tags> tag_sets;
  std::string tensorflow_version;
  std::weak_ptr<const Blob> blob;
  std::string_view meta_graph_def;  // Within the blob, and empty for a frozen graph.
  std::string_view graph_def;
};

Model::Model(const std::string& path, const ModelOptions& options) {
  const Account account{MakeModelBudget(path, options.session), Use::kGraph};
  const ModelFolder folder(path);
  const std::vector<MetaGraph> meta_graphs = ReadMetaGraphs(folder.source(), account);
  const MetaGraph& chosen = ChooseMetaGraph(meta_graphs, options);
  std::vector<ModelOptions::Tags> tag_sets;
  for (const MetaGraph& meta_graph : meta_graphs) tag_sets.push_back(meta_graph.tags);

  session_ =
      std::make_unique<Session>(ImportGraph(chosen, folder.source(), account), options.session, folder.Access(account));
  source_ = std::make_unique<Source>(*session_, chosen, std::move(tag_sets), folder, options.run);
  if (!load_verdict().runs() && !options.survives_failure) throw Error(*load_verdict().ToError());

  signatures_.reserve(chosen.signatures.size());
  for (const SignatureDef& definition : chosen.signatures) {
    const std::optional<Error> problem = signatures_.emplace_back(source_->state, definition).verdict().ToError();
    if (problem && !options.is_quiet)
      LogWarning(fmt::format("signature '{}' of {} cannot run: {}", definition.key, path, problem->what()));
  }
  if (signatures_.empty() && !options.is_quiet && load_verdict().runs()) {
    for (const Obstacle& obstacle : source_->state.Judge(source_->state.WeightsAmong({})))
      LogWarning(obstacle.explanation);
  }
  session_->ResetTableStatistics();
  if (options.graph) session_->MoveInto(options.graph);
  chosen.blob->Evict();
  // Compiling takes, for a moment, several times what the plans then hold.
  NoteFreedHeap(4 * account.budget->usage(Use::kPlans).bytes);
}

Model::Model(std::shared_ptr<SharedGraph> graph, const SessionOptions& options)
    : session_(std::make_unique<Session>(std::move(graph), options)) {}

// Closing waits for the runs in progress, which may still use the signatures.
Model::~Model() { session_->Close(); }

const Model::Source& Model::source() const {
  if (!source_) throw FailedPrecondition("the graph was imported, and not loaded from a model's files");
  return *source_;
}

const Signature* Model::DefaultSignature() const {
  const auto found = std::ranges::find(signatures_, kDefaultKey, &Signature::key);
  return found != signatures_.end() ? &*found : signatures_.size() == 1 ? signatures_.data() : nullptr;
}

const Signature& Model::FindSignature(std::string_view key) const {
  if (const Signature* usual = key.empty() ? DefaultSignature() : nullptr) return *usual;
  const std::string_view wanted = key.empty() ? kDefaultKey : key;
  if (const auto found = std::ranges::find(signatures_, wanted, &Signature::key); found != signatures_.end())
    return *found;
  if (signatures_.empty()) throw NotFound("the model has no signatures; feed and fetch its tensors by name instead");
  std::vector<std::string_view> keys;
  keys.reserve(signatures_.size());
  for (const Signature& signature : signatures_) keys.emplace_back(signature.key());
  throw NotFound("the model has no signature '{}'; it has '{}'", wanted, JoinTexts(keys, "', '"));
}

Signature Model::DefineSignature(std::span<const std::string> feeds, std::span<const std::string> fetches) const {
  const std::shared_ptr<const Graph> graph = session_->graph()->snapshot();
  SignatureDef definition;
  std::vector<int32_t> roots;
  for (const std::string& name : fetches) {
    definition.outputs.push_back(DescribeTensor(*graph, name));
    roots.push_back(graph->FindTensor(name).node);
  }
  for (const std::string& name : feeds) definition.inputs.push_back(DescribeTensor(*graph, name));
  if (feeds.empty()) definition.inputs = PlaceholdersNeeded(*graph, roots);
  return {source().state, std::move(definition)};
}

Signature Model::WholeGraph() const {
  const std::shared_ptr<const Graph> graph = session_->graph()->snapshot();
  const std::vector<int32_t> targets = FinalNodes(*graph);
  return {source().state, {.inputs = PlaceholdersNeeded(*graph, targets)}, targets};
}

const Verdict& Model::load_verdict() const { return source().state.failure(); }

void Model::RequireServable() const {
  if (signatures_.empty()) throw FailedPrecondition("the model has no signatures");
  bool any_runs = false;
  for (const Signature& signature : signatures_) {
    const Verdict verdict = signature.verdict();
    if (&signature == DefaultSignature() || verdict.Find(Obstacle::Kind::kFile)) signature.RequireRunnable();
    any_runs |= verdict.runs() && load_verdict().runs();
  }
  if (!any_runs) signatures_[0].RequireRunnable();
}

void Model::RequireAssets() const { source().state.RequireAssets(); }

const ModelOptions::Tags& Model::tags() const { return source().tags; }
const std::vector<ModelOptions::Tags>& Model::tag_sets() const { return source().tag_sets; }
const std::string& Model::tensorflow_version() const { return source().tensorflow_version; }
std::string Model::folder() const { return source().state.folder().path(); }
bool Model::is_saved_model() const { return !source().meta_graph_def.empty(); }

void Model::ReadMetaGraphDef(Callback<void(std::string_view)> read) const {
  source().Lend(source().meta_graph_def, read);
}

void Model::ReadGraphDef(Callback<void(std::string_view)> read) const { source().Lend(source().graph_def, read); }

std::string Model::SerializeSignatures() const {
  std::string map;
  ReadMetaGraphDef([&](std::string_view proto) { map = SerializeSignatureMap(proto); });
  return map;
}

}  // namespace plateau::core
