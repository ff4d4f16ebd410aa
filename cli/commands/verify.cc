#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/model/latencies.h"
#include "cli/monitor/process_memory.h"
#include "cli/runtime/difference.h"
#include "cli/runtime/examiner.h"
#include "cli/runtime/python_tensorflow.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "io/text.h"
#include "memory/byte_size.h"

namespace plateau::core {
namespace {

constexpr double kTimingSeconds = 0.5;

struct Cost {
  std::string name;
  double median_seconds = 0;
  size_t memory_bytes = 0;
};

struct Mismatch {
  std::string where;
  std::string what;
  Diagnosis diagnosis;
};

struct Findings {
  ExitStatus status() const {
    return mismatch ? ExitStatus::kFinding : requests == refused_by_both ? ExitStatus::kUndecided : ExitStatus::kOk;
  }

  int64_t requests = 0;
  int64_t rows = 0;
  int64_t mismatched = 0;
  int64_t refused_by_both = 0;
  std::string first_refusal;
  std::vector<Difference> outputs;
  std::optional<Mismatch> mismatch;  // The first mismatch that was found.
  int64_t rounded = 0;               // Requests that differ only by rounding, and so do not count as mismatched.
  std::optional<Mismatch> first_rounded;
  std::optional<Call> timed_call;  // The first call that both runtimes answered.
  int64_t timed_rows = 0;
  Cost ours;
  Cost reference;
};

std::string Outcome(const Answer& answer) { return answer.error ? answer.error->what() : "an answer"; }

void Record(const SignatureDef& signature, const Batch& batch, const Call& call, const Answer& ours,
            const Answer& reference, std::optional<double> tolerance, Callback<Diagnosis()> examine,
            Findings& findings) {
  ++findings.requests;
  findings.rows += RowCount(batch);
  const std::string where = batch.places.empty() ? fmt::format("request {}", findings.requests) : batch.Where();
  std::string mismatch;
  if (ours.error && reference.error && ours.error->code() == reference.error->code()) {
    if (findings.refused_by_both++ == 0) findings.first_refusal = fmt::format("{}: {}", where, ours.error->what());
  } else if (ours.error || reference.error) {
    mismatch = fmt::format("Plateau gives {}\nThe library gives {}", Outcome(ours), Outcome(reference));
  } else {
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
      const Difference difference = Compare(ours.results[i], reference.results[i], tolerance);
      findings.outputs[i].Merge(difference);
      if (difference.mismatches > 0 && mismatch.empty()) {
        mismatch = fmt::format("output {}: {}", Excerpt(signature.outputs[i].key), difference.first_mismatch);
      }
    }
    if (!findings.timed_call) {
      findings.timed_call = call;
      findings.timed_rows = RowCount(batch);
    }
  }
  if (mismatch.empty()) return;
  const bool needs_cause = !findings.mismatch && !ours.error && !reference.error;
  const Mismatch found{where, mismatch, needs_cause ? examine() : Diagnosis()};
  // A tolerance that the user gave is enforced even if rounding explains the difference.
  if (found.diagnosis.rounding && !tolerance) {
    if (findings.rounded++ == 0) findings.first_rounded = found;
  } else if (findings.mismatched++ == 0) {
    findings.mismatch = found;
  }
}

Cost Footprint(const Runtime& runtime) {
  return {.name = runtime.name(), .memory_bytes = ReadProcessMemory(runtime.pid()).value_or(ProcessMemory()).total()};
}

double MedianSeconds(Runtime& runtime, Call call) {
  call.results_wanted = false;
  Latencies latencies;
  for (const double end = Now() + kTimingSeconds; latencies.count() < 3 || Now() < end;) {
    const Answer answer = runtime.Run(0, call);
    if (answer.error) break;
    latencies.Add(answer.seconds);
  }
  return latencies.Quantile(0.5);
}

void PrintDiagnosis(const Diagnosis& diagnosis) {
  if (diagnosis.rounding)
    Print("That is only the rounding of {}, but more than --tolerance allows.\n", *diagnosis.rounding);
  if (!diagnosis.remark.empty()) Print("{}\n", Visible(diagnosis.remark));
  if (!diagnosis.node) return;
  const FlatCall::Op& op = diagnosis.node->op;
  Print("The first node that differs is '{}' ({}):\n{}", Visible(op.name), Visible(op.op),
        Indented(diagnosis.node->mismatch, "  "));
  for (auto function = op.functions.rbegin(); function != op.functions.rend(); ++function)
    Print("  {} the function {}\n", function == op.functions.rbegin() ? "in" : "called by", Visible(*function));
}

void PrintFindingsAsText(const Requests& source, const Findings& findings) {
  const SignatureDef& signature = source.model().definition();
  Print("Compared {} ({}, {}) with {}\n\n", CountOf(findings.requests, "request"), CountOf(findings.rows, "row"),
        source.made_up() ? "made up" : "from " + source.source(), Visible(findings.reference.name));
  std::vector<std::vector<std::string>> rows = {{"Output", "Largest difference", "Elements that differ"}};
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const Difference& difference = findings.outputs[i];
    rows.push_back({signature.outputs[i].key,
                    signature.outputs[i].dtype == DType::kString ? "-" : fmt::format("{:.2g}", difference.largest),
                    fmt::format("{} of {}", CountToString(difference.mismatches), CountToString(difference.elements))});
  }
  Print("{}\n", FormatTable(rows, "lrr"));
  rows = {{"Runtime", "Latency, " + CountOf(findings.timed_rows, "row"), "Memory of the process"}};
  for (const Cost& cost : {findings.ours, findings.reference}) {
    rows.push_back({cost.name, findings.timed_call ? DurationToString(cost.median_seconds) : "-",
                    BytesToString(cost.memory_bytes)});
  }
  Print("{}\n", FormatTable(rows, "lrr"));

  if (findings.refused_by_both > 0) {
    Print("Both refused {} with the same status. The first:\n{}", CountOf(findings.refused_by_both, "request"),
          Indented(findings.first_refusal, "  "));
  }
  if (findings.mismatch) {
    Print("MISMATCH in {} of {}. The first, at {}:\n{}", CountToString(findings.mismatched),
          CountOf(findings.requests, "request"), findings.mismatch->where, Indented(findings.mismatch->what, "  "));
    PrintDiagnosis(findings.mismatch->diagnosis);
  } else if (findings.first_rounded) {
    const DType half = findings.first_rounded->diagnosis.rounding.value_or(DType::kInvalid);
    Print(
        "The answers match within the rounding of {}, in which the model computes. Given the same inputs, each op "
        "agrees.\n",
        half);
    Print("Rounding shows in {} of {}. The first, at {}:\n{}", CountToString(findings.rounded),
          CountOf(findings.requests, "request"), findings.first_rounded->where,
          Indented(findings.first_rounded->what, "  "));
  } else {
    Print("{}\n",
          findings.status() == ExitStatus::kOk ? "The answers match." : "Nothing was answered, so nothing is proven.");
  }
}

void PrintFindingsAsJson(const Requests& source, const Findings& findings) {
  const SignatureDef& signature = source.model().definition();
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Field("model", source.model_choice().path).Field("signature", signature.key);
  json.Field("match", findings.status() == ExitStatus::kOk).Field("generated_input", source.made_up());
  json.Field("requests", findings.requests)
      .Field("rows", findings.rows)
      .Field("mismatched_requests", findings.mismatched);
  json.Field("refused_by_both", findings.refused_by_both).Key("outputs").BeginArray();
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    const Difference& difference = findings.outputs[i];
    json.BeginObject().Field("key", signature.outputs[i].key).Field("largest_difference", difference.largest);
    json.Field("elements", difference.elements).Field("mismatches", difference.mismatches).EndObject();
  }
  json.EndArray().Field("timed_rows", findings.timed_rows);
  for (const auto& [key, cost] : {std::pair("plateau", findings.ours), std::pair("library", findings.reference)}) {
    json.Key(key)
        .BeginObject()
        .Field("name", cost.name)
        .Field("p50_us", findings.timed_call ? cost.median_seconds * 1e6 : NAN);
    json.Field("memory_bytes", cost.memory_bytes).EndObject();
  }
  if (findings.mismatch) {
    json.Key("first_mismatch")
        .BeginObject()
        .Field("where", findings.mismatch->where)
        .Field("what", findings.mismatch->what);
    const Diagnosis& diagnosis = findings.mismatch->diagnosis;
    if (diagnosis.rounding) json.Field("rounding", DTypeName(*diagnosis.rounding));
    if (!diagnosis.remark.empty()) json.Field("remark", diagnosis.remark);
    if (diagnosis.node) {
      json.Field("node", diagnosis.node->op.name).Field("op", diagnosis.node->op.op).Key("functions").BeginArray();
      for (const std::string& function : diagnosis.node->op.functions) json.Value(function);
      json.EndArray();
    }
    json.EndObject();
  }
  if (findings.first_rounded) {
    json.Key("rounding").BeginObject().Field("requests", findings.rounded);
    json.Field("dtype", DTypeName(findings.first_rounded->diagnosis.rounding.value_or(DType::kInvalid))).EndObject();
  }
  json.EndObject();
  Print("{}\n", text);
}

}  // namespace

ExitStatus VerifyCommand::Run() const {
  Requests source(model, requests);
  const SignatureDef& signature = source.model().definition();
  const std::string library_path = library ? *library : FindPythonsTensorFlow();
  if (!library) Note("comparing with " + library_path);
  const std::shared_ptr<const SharedGraph> graph = source.model().model().session().graph();
  std::unique_ptr<Runtime> reference, ours;
  Findings findings{.outputs = std::vector<Difference>(signature.outputs.size())};
  std::optional<ProgressLine> progress(std::in_place);
  std::optional<Examiner> examiner;
  const auto weigh = [&] {
    findings.ours = Footprint(*ours);
    findings.reference = Footprint(*reference);
  };
  source.Read([&](const Batch& batch) {
    if (!ours) {
      // Generating requests runs the model, so it is loaded again to make both runtimes start from the saved state.
      source.model().model().session().Close();
      reference = StartLibrary(library_path, source.model().model(), 1);
      ours = StartPlateau(model);
    }
    const Call call = Call::Of(source.model().signature(), batch);
    const Answer our_answer = ours->Run(0, call), their_answer = reference->Run(0, call);
    const auto examine = [&] {
      if (!examiner) {
        weigh();  // Measure memory first, because the examiner compiles more plans.
        examiner.emplace(*graph, *ours, *reference, tolerance);
      }
      return examiner->Examine(call, our_answer, their_answer);
    };
    Record(signature, batch, call, our_answer, their_answer, tolerance, examine, findings);
    if (progress->due())
      progress->Show(fmt::format("{}, {} differ", CountOf(findings.requests, "request"), findings.mismatched));
    return !source.made_up() || findings.requests < made_up_requests;
  });
  progress.reset();
  if (!ours) throw InvalidArgument("{}: the file holds no requests", source.source());
  if (!examiner) weigh();
  if (findings.timed_call) {
    findings.ours.median_seconds = MedianSeconds(*ours, *findings.timed_call);
    findings.reference.median_seconds = MedianSeconds(*reference, *findings.timed_call);
  }
  (json ? PrintFindingsAsJson : PrintFindingsAsText)(source, findings);
  return findings.status();
}

}  // namespace plateau::core
