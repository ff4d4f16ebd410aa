#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/model/graph_walk.h"
#include "cli/terminal/output.h"
#include "graph/import.h"
#include "io/text.h"

namespace plateau::core {
namespace {

struct Finding {
  std::string key;  // Of the signature. Empty for a graph without any.
  std::optional<Error> problem;
};

struct Findings {
  bool all_well() const {
    return !load_problem && std::ranges::none_of(signatures, [](const Finding& f) { return f.problem.has_value(); });
  }

  std::optional<Error> load_problem;
  std::vector<Finding> signatures;
};

// Compiles all that the graph computes, from its placeholders.
std::optional<Error> CheckWholeGraph(Session& session) {
  const std::shared_ptr<const Graph> graph = session.graph();
  const std::vector<int32_t> targets = FinalNodes(*graph);
  std::vector<Endpoint> feeds;
  for (const TensorSpec& input : PlaceholdersNeeded(*graph, targets)) feeds.push_back(graph->FindTensor(input.tensor));
  try {
    session.MakeCallable({.feeds = feeds, .targets = targets});
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

// The signatures of a model that cannot load still compile, which tells what else it would need.
std::vector<Finding> CheckWithoutLoading(const ModelChoice& choice) {
  const std::shared_ptr<Budget> budget = MakeModelBudget(choice.path, choice.session);
  const Account account{budget, Use::kGraph};
  const std::vector<MetaGraph> meta_graphs = ReadMetaGraphs(choice.path, account);
  const std::vector<std::string> serve = {"serve"};
  const MetaGraph& meta_graph =
      SelectMetaGraph(meta_graphs, choice.tags.value_or(meta_graphs.size() == 1 ? meta_graphs[0].tags : serve));
  Session session(ImportGraphDef(Graph(), meta_graph.blob, meta_graph.graph_def, account), budget, choice.session);
  std::vector<Finding> findings;
  for (const SignatureDef& definition : meta_graph.signatures) {
    if (!choice.signature.empty() && choice.signature != definition.key) continue;
    findings.push_back({definition.key, Signature(session, definition).problem()});
  }
  return findings;
}

Findings Check(const ModelChoice& choice) {
  std::unique_ptr<Model> model;
  try {
    model = LoadModel(choice);
  } catch (const Error& error) {
    if (error.code() != Code::kUnimplemented) throw;
    return {error, CheckWithoutLoading(choice)};
  }
  Session& session = model->session();
  if (const std::optional<Error>& missing = model->missing_checkpoint()) throw Error(*missing);
  model->RequireAssets();
  Findings findings;
  if (!choice.fetches.empty()) {
    findings.signatures.push_back({"", Signature(session, DefineSignature(*session.graph(), choice)).problem()});
  } else if (!choice.signature.empty()) {
    findings.signatures.push_back({choice.signature, model->FindSignature(choice.signature).problem()});
  } else if (model->signatures().empty()) {
    findings.signatures.push_back({"", CheckWholeGraph(session)});
  } else {
    for (const Signature& signature : model->signatures()) {
      findings.signatures.push_back({signature.definition().key, signature.problem()});
    }
  }
  return findings;
}

void PrintText(const Findings& findings) {
  if (findings.load_problem) Print("The model cannot load\n{}", Indented(findings.load_problem->what(), "  "));
  for (const auto& [key, problem] : findings.signatures) {
    const std::string subject = key.empty() ? "The graph" : "Signature " + Visible(key);
    if (problem) {
      Print("{} cannot run\n{}", subject, Indented(problem->what(), "  "));
    } else {
      Print("{} {}\n", subject, findings.load_problem ? "needs nothing more" : "runs");
    }
  }
}

void WriteProblem(JsonWriter& json, const std::optional<Error>& problem) {
  if (!problem) return;
  json.Field("code", CodeName(problem->code())).Key("problems").BeginArray();
  for (const std::string_view line : SplitText(problem->message(), '\n')) {
    if (!TrimBlanks(line).empty()) json.Value(TrimBlanks(line));
  }
  json.EndArray();
}

void PrintJson(const std::string& path, const Findings& findings) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Field("model", path).Field("ok", findings.all_well()).Field("loads", !findings.load_problem);
  WriteProblem(json, findings.load_problem);
  json.Key("signatures").BeginArray();
  for (const auto& [key, problem] : findings.signatures) {
    json.BeginObject().Field("key", key).Field("runs", !problem && !findings.load_problem);
    WriteProblem(json, problem);
    json.EndObject();
  }
  json.EndArray().EndObject();
  Print("{}\n", text);
}

}  // namespace

ExitStatus CheckCommand::Run() const {
  const Findings findings = Check(model);
  if (json) {
    PrintJson(model.path, findings);
  } else {
    PrintText(findings);
  }
  return findings.all_well() ? ExitStatus::kOk : ExitStatus::kFinding;
}

}  // namespace plateau::core
