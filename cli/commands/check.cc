#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/terminal/output.h"
#include "io/text.h"

namespace plateau::core {
namespace {

struct Finding {
  std::string key;  // The signature's key, or empty for a graph that has no signatures.
  Verdict verdict;
};

std::vector<Finding> Judge(const Model& model, const ModelChoice& choice) {
  if (!choice.fetches.empty()) return {{"", model.DefineSignature(choice.feeds, choice.fetches).verdict()}};
  if (!choice.signature.empty()) return {{choice.signature, model.FindSignature(choice.signature).verdict()}};
  if (model.signatures().empty()) return {{"", model.WholeGraph().verdict()}};
  std::vector<Finding> findings;
  for (const Signature& signature : model.signatures()) findings.push_back({signature.key(), signature.verdict()});
  return findings;
}

void PrintText(const Verdict& load, const std::vector<Finding>& findings) {
  if (const std::optional<Error> error = load.ToError())
    Print("The model cannot load\n{}", Indented(error->what(), "  "));
  for (const auto& [key, verdict] : findings) {
    const std::string subject = key.empty() ? "The graph" : "Signature " + Visible(key);
    if (const std::optional<Error> error = verdict.ToError()) {
      Print("{} cannot run\n{}", subject, Indented(error->what(), "  "));
    } else {
      Print("{} {}\n", subject, load.runs() ? "runs" : "needs nothing more");
    }
  }
}

void WriteObstacles(JsonWriter& json, const Verdict& verdict) {
  if (verdict.runs()) return;
  json.Field("code", CodeName(verdict.obstacles[0].code)).Key("problems").BeginArray();
  for (const Obstacle& obstacle : verdict.obstacles) json.Value(obstacle.explanation);
  json.EndArray();
}

void PrintJson(const std::string& path, bool all_well, const Verdict& load, const std::vector<Finding>& findings) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Field("model", path).Field("ok", all_well).Field("loads", load.runs());
  WriteObstacles(json, load);
  json.Key("signatures").BeginArray();
  for (const auto& [key, verdict] : findings) {
    WriteObstacles(json.BeginObject().Field("key", key).Field("runs", verdict.runs() && load.runs()), verdict);
    json.EndObject();
  }
  json.EndArray().EndObject();
  Print("{}\n", text);
}

}  // namespace

ExitStatus CheckCommand::Run() const {
  ModelOptions options = model.ToOptions();
  options.is_quiet = options.survives_failure = true;
  const Model loaded(model.path, options);
  const Verdict& load = loaded.load_verdict();
  const std::vector<Finding> findings = Judge(loaded, model);
  Verdict all = load;
  for (const Finding& finding : findings)
    std::ranges::copy(finding.verdict.obstacles, std::back_inserter(all.obstacles));
  std::optional<Error> damage = all.Find(Obstacle::Kind::kFile);
  try {
    if (!damage) loaded.RequireAssets();
  } catch (const Error& error) {
    damage = error;
  }
  json ? PrintJson(model.path, all.runs() && !damage, load, findings) : PrintText(load, findings);
  if (damage) throw Error(*damage);
  return all.runs() ? ExitStatus::kOk : ExitStatus::kFinding;
}

}  // namespace plateau::core
