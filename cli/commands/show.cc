#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/scoring/result_writer.h"
#include "cli/terminal/output.h"
#include "io/text.h"
#include "memory/byte_size.h"

namespace plateau::core {
namespace {

constexpr size_t kLongestSampleShown = 1500;
constexpr size_t kMostTensorsListed = 20;

struct SignatureView {
  const Signature* signature;
  ModelChoice choice;  // The options that select this signature on the command line.
  bool runs;
  std::vector<Field> fields;
  std::string sample;
  bool needs_whole_outputs = false;
  std::optional<Error> problem;  // Why the model accepted no sample request. The sample may still show the right form.
};

struct ModelView {
  size_t weight_bytes = 0;
  size_t table_bytes = 0;
  std::vector<SignatureView> signatures;
  // For a graph without signatures.
  std::vector<TensorSpec> placeholders;
  std::vector<std::string> final_nodes;
};

bool ResultsFitRows(const Signature& signature, const Batch& batch) {
  const std::vector<Tensor> results = RunBatch(signature, batch);
  try {
    std::string text;
    ResultWriter(OutputFormat::kJsonLines, signature.definition()).Write(batch, results, text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

SignatureView ViewSignature(const Signature& signature, const ModelChoice& choice) {
  const Verdict verdict = signature.verdict();
  SignatureView view{.signature = &signature, .choice = choice, .runs = verdict.runs(), .problem = verdict.ToError()};
  try {
    const Schema schema(signature);
    view.fields.assign(schema.fields().begin(), schema.fields().end());
    if (view.problem) return view;
    view.sample = RequestGenerator::Outline(schema);
    const RequestGenerator generator(signature, schema);
    view.sample = generator.Json(1, 0);
    view.needs_whole_outputs = !schema.inputs().empty() && !ResultsFitRows(signature, generator.Generate(1, 0));
  } catch (const Error& error) {
    if (!view.problem) view.problem = error;
  }
  return view;
}

void PrintSignature(const SignatureView& view) {
  const SignatureDef& definition = view.signature->definition();
  std::vector<std::vector<std::string>> rows;
  for (const TensorSpec& input : definition.inputs) {
    rows.push_back({"input", input.key, std::string(DTypeName(input.dtype)), input.shape.ToString(), input.tensor,
                    input.has_default ? "optional" : ""});
  }
  for (const Field& field : view.fields) {
    if (field.is_feature) {
      rows.push_back({"feature", field.name, std::string(DTypeName(field.dtype)), field.RowShape().ToString(),
                      "in each tf.Example"});
    }
  }
  for (const TensorSpec& output : definition.outputs) {
    rows.push_back(
        {"output", output.key, std::string(DTypeName(output.dtype)), output.shape.ToString(), output.tensor});
  }
  Print("\n{}\n{}\n", definition.key.empty() ? "Tensors" : "Signature " + Visible(definition.key),
        FormatTable(rows, "llllll", "  "));

  const std::string arguments = Visible(view.choice.ToArguments());
  const std::string run = "plateau run " + arguments + (view.needs_whole_outputs ? " --whole-outputs" : "");
  if (view.problem) {
    Print("  {}\n{}", view.runs ? "No sample request:" : "It cannot run:", Indented(view.problem->what(), "    "));
    if (!view.sample.empty() && view.sample.size() <= kLongestSampleShown)
      Print("  A request has this form:\n    {}\n", view.sample);
  } else if (definition.inputs.empty()) {
    Print("  Try it:\n    {}\n", run);
  } else if (view.sample.size() <= kLongestSampleShown) {
    // The echo of some shells interprets backslashes, which would corrupt the JSON.
    const std::string_view print = view.sample.find('\\') == std::string::npos ? "echo" : "printf %s";
    Print("  Try it:\n    {} {} | {} --input -\n", print, ShellQuote(view.sample), run);
  } else {
    Print("  Try it:\n    plateau show {} --sample | {} --input -\n", arguments, run);
  }
}

void PrintModelAsText(const ModelChoice& choice, const Model& model, const ModelView& view) {
  std::vector<std::vector<std::string>> rows = {{"Model", choice.path}};
  if (!model.tags().empty()) rows.push_back({"Tags", JoinTexts(model.tags(), ",")});
  for (const auto& tags : model.tag_sets()) {
    if (tags != model.tags()) rows.push_back({"Other tags", JoinTexts(tags, ",")});
  }
  if (!model.tensorflow_version().empty()) rows.push_back({"Saved by", "TensorFlow " + model.tensorflow_version()});
  rows.push_back({"Weights", BytesToString(view.weight_bytes)});
  if (view.table_bytes > 0) rows.push_back({"Tables", BytesToString(view.table_bytes)});
  Print("{}", FormatTable(rows, "ll"));
  for (const SignatureView& signature : view.signatures) PrintSignature(signature);
  if (!model.signatures().empty() || !choice.fetches.empty()) return;

  rows.clear();
  for (const TensorSpec& input : view.placeholders) {
    if (rows.size() < kMostTensorsListed) {
      rows.push_back({"placeholder", input.key, std::string(DTypeName(input.dtype)), input.shape.ToString()});
    }
  }
  for (size_t i = 0; i < std::min(view.final_nodes.size(), kMostTensorsListed); ++i)
    rows.push_back({"final node", view.final_nodes[i]});
  const size_t left_out = view.placeholders.size() + view.final_nodes.size() - rows.size();
  Print("\nThere are no signatures. Choose tensors with --fetch, and if need be --feed:\n{}{}",
        FormatTable(rows, "llll", "  "),
        left_out > 0 ? fmt::format("  and {} more, which --json lists\n", left_out) : "");
}

void WriteTypeAndShape(JsonWriter& json, DType dtype, const PartialShape& shape) {
  json.Field("dtype", DTypeName(dtype));
  if (shape.has_rank()) {
    json.List("shape", shape.dims());
  } else {
    json.Key("shape").Null();
  }
}

void WriteSpecs(JsonWriter& json, std::string_view key, const std::vector<TensorSpec>& specs) {
  json.Key(key).BeginArray();
  for (const TensorSpec& spec : specs) {
    WriteTypeAndShape(json.BeginObject().Field("key", spec.key).Field("tensor", spec.tensor), spec.dtype, spec.shape);
    if (key == "inputs") json.Field("required", !spec.has_default);
    if (key == "outputs") json.Field("has_rows", spec.has_rows);
    json.EndObject();
  }
  json.EndArray();
}

void PrintModelAsJson(const ModelChoice& choice, const Model& model, const ModelView& view) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Field("model", choice.path).List("tags", model.tags()).Key("tag_sets").BeginArray();
  for (const auto& tags : model.tag_sets()) json.Value(JoinTexts(tags, ","));
  json.EndArray().Field("tensorflow_version", model.tensorflow_version());
  json.Field("weight_bytes", view.weight_bytes).Field("table_bytes", view.table_bytes).Key("signatures").BeginArray();
  for (const SignatureView& signature : view.signatures) {
    const SignatureDef& definition = signature.signature->definition();
    json.BeginObject().Field("key", definition.key).Field("method", definition.method);
    WriteSpecs(json, "inputs", definition.inputs);
    WriteSpecs(json, "outputs", definition.outputs);
    json.Key("example_features").BeginArray();
    for (const Field& field : signature.fields) {
      if (!field.is_feature) continue;
      WriteTypeAndShape(json.BeginObject().Field("key", field.name), field.dtype, field.RowShape());
      json.EndObject();
    }
    json.EndArray().Field("runs", signature.runs);
    json.Key("sample_request").Raw(signature.problem ? "null" : signature.sample);
    if (signature.problem) json.Field("problem", signature.problem->what());
    json.EndObject();
  }
  json.EndArray();
  if (model.signatures().empty())
    WriteSpecs(json.List("final_nodes", view.final_nodes), "placeholders", view.placeholders);
  json.EndObject();
  Print("{}\n", text);
}

}  // namespace

ExitStatus ShowCommand::Run() const {
  if (sample_only) {
    const ChosenModel chosen(model);
    chosen.signature().RequireRunnable();
    Print("{}\n", RequestGenerator(chosen.signature(), chosen.schema()).Json(1, 0));
    return ExitStatus::kOk;
  }

  ModelOptions options = model.ToOptions();
  options.is_quiet = options.takes_any_tags = true;  // Users run `show` to find out the tags.
  const Model loaded(model.path, options);
  ModelChoice choice = model;
  if (loaded.tag_sets().size() > 1 && loaded.tags() != ModelOptions::Tags{"serve"}) choice.tags = loaded.tags();

  ModelView view;
  if (loaded.signatures().empty() && choice.fetches.empty()) {
    const std::shared_ptr<SharedGraph> graph = loaded.session().graph();
    view.placeholders = loaded.WholeGraph().definition().inputs;
    for (const int32_t id : graph->FinalNodes()) view.final_nodes.push_back(graph->node(id).name);
    // A frozen graph's weights are constants, which only a plan holds.
    if (loaded.tags().empty() && view.final_nodes.size() <= kMostTensorsListed) choice.fetches = view.final_nodes;
  }
  std::optional<Signature> defined;
  if (!choice.fetches.empty()) defined.emplace(loaded.DefineSignature(choice.feeds, choice.fetches));
  view.weight_bytes = loaded.session().budget()->usage(Use::kWeights).bytes;
  view.table_bytes = loaded.session().budget()->usage(Use::kTables).bytes;

  if (defined || !model.signature.empty()) {
    view.signatures.push_back(ViewSignature(defined ? *defined : loaded.FindSignature(model.signature), choice));
  } else {
    for (const Signature& signature : loaded.signatures()) {
      choice.signature = &signature == loaded.DefaultSignature() ? "" : signature.key();
      view.signatures.push_back(ViewSignature(signature, choice));
    }
  }
  (json ? PrintModelAsJson : PrintModelAsText)(choice, loaded, view);
  return ExitStatus::kOk;
}

}  // namespace plateau::core
