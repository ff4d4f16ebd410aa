#include <algorithm>
#include <future>

#include "base/deadline.h"
#include "cli/commands/commands.h"
#include "cli/model/latencies.h"
#include "cli/model/profile.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "memory/byte_size.h"
#include "session/process.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

struct Timing {
  Latencies latencies;
  int64_t rows = 0;
};

// Runs the pool's batches in turn, at least once, for `seconds`.
Timing TimeRuns(const Signature& signature, const std::vector<Batch>& pool, double seconds) {
  std::vector<std::vector<const Tensor*>> inputs(pool.size());
  for (size_t i = 0; i < pool.size(); ++i) {
    for (const Tensor& input : pool[i].inputs) inputs[i].push_back(input.has_value() ? &input : nullptr);
  }
  std::vector<Tensor> results(signature.definition().outputs.size());
  Timing timing;
  const double end = Now() + seconds;
  for (size_t i = 0;; i = (i + 1) % pool.size()) {
    const double start = Now();
    signature.Run(inputs[i], results, {});
    std::ranges::fill(results, Tensor());
    const double stop = Now();
    timing.latencies.Add(stop - start);
    timing.rows += RowCount(pool[i]);
    if (stop >= end) return timing;
  }
}

// What it takes to get tensors into a run, or out of it.
struct Transfer {
  size_t bytes = 0;    // In the first request.
  double seconds = 0;  // The median.
};

struct Profile {
  double StepSeconds() const {
    double total = 0;
    for (const StepCost& step : steps) total += step.seconds;
    return total;
  }

  std::vector<StepCost> steps;
  std::vector<StepCost> ops;
  Transfer inputs;
  Transfer outputs;
  size_t requests = 0;
  double peak_flops = 0;
};

size_t BytesOfTensors(std::span<const Tensor> tensors) {
  size_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.has_value() ? tensor.byte_size() : 0;
  return bytes;
}

// Makes whole requests as a client would, from allocating the inputs to freeing the results.
Profile ProfileRuns(const Signature& signature, const std::vector<Batch>& pool, double seconds) {
  constexpr size_t kFewestRequests = 3, kMostRequests = 2000;
  StepProfile steps(MeasureClockNanos());
  int64_t first_step_start = 0, last_step_end = 0;
  const StepListener on_step = [&](const StepReport& report) {
    if (first_step_start == 0) first_step_start = MonotonicNanos() - report.nanos;
    steps.Add(report);
    if (report.depth == 0) last_step_end = MonotonicNanos();
  };
  Profile profile;
  const Account caller{Budget::Process(), Use::kCallerTensors};
  std::vector<Tensor> copies(pool[0].inputs.size()), results(signature.definition().outputs.size());
  std::vector<const Tensor*> inputs(copies.size());
  std::vector<float> input_nanos, output_nanos;
  const double end = Now() + seconds;
  for (size_t i = 0; i < kFewestRequests || (i < kMostRequests && Now() < end); ++i) {
    const std::vector<Tensor>& given = pool[i % pool.size()].inputs;
    first_step_start = 0;
    const int64_t start = MonotonicNanos();
    for (size_t k = 0; k < given.size(); ++k)
      inputs[k] = given[k].has_value() ? &(copies[k] = Copy(caller, given[k])) : nullptr;
    const int64_t filled = MonotonicNanos();
    signature.Run(inputs, results, {.on_step = &on_step});
    if (first_step_start == 0) first_step_start = last_step_end = filled;
    if (i == 0) profile.outputs.bytes = BytesOfTensors(results);
    std::ranges::fill(results, Tensor());
    const int64_t answered = MonotonicNanos();
    std::ranges::fill(copies, Tensor());
    input_nanos.push_back(static_cast<float>(first_step_start - start + MonotonicNanos() - answered));
    output_nanos.push_back(static_cast<float>(answered - last_step_end));
    steps.EndRequest();
  }
  profile.requests = steps.requests();
  profile.steps = steps.Steps();
  profile.ops = steps.Ops();
  profile.inputs = {BytesOfTensors(pool[0].inputs), 1e-9 * Median(input_nanos, profile.requests)};
  profile.outputs.seconds = 1e-9 * Median(output_nanos, profile.requests);
  profile.peak_flops = MeasurePeakFlops();
  return profile;
}

struct Measurement {
  double Rate(int64_t count) const { return static_cast<double>(count) / seconds; }

  double load_seconds = 0;
  double seconds = 0;
  Timing timing;
  Profile profile;
};

double FlopsPerSecond(const StepCost& cost) { return cost.seconds > 0 ? cost.flops / cost.seconds : 0; }

// Each reason for a slow path gets a number, by which the rows refer to it.
std::string FormatCosts(const Profile& profile, std::span<const StepCost> costs, std::vector<std::string>& reasons) {
  std::vector<std::vector<std::string>> rows = {{"time", "share", "calls", "GFLOP/s", "of peak", "op", ""}};
  const double total = std::max(profile.StepSeconds(), 1e-12);
  for (const StepCost& cost : costs) {
    std::string op = cost.op;
    if (!cost.slow_path.empty()) {
      if (std::ranges::count(reasons, cost.slow_path) == 0) reasons.push_back(cost.slow_path);
      op += fmt::format(" [{}]", std::ranges::find(reasons, cost.slow_path) - reasons.begin() + 1);
    }
    const double rate = FlopsPerSecond(cost);
    rows.push_back({DurationToString(cost.seconds), fmt::format("{:.1f}%", 100 * cost.seconds / total),
                    fmt::format("{:.6g}", cost.calls), rate > 0 ? fmt::format("{:.1f}", rate * 1e-9) : "",
                    rate > 0 ? fmt::format("{:.0f}%", 100 * rate / profile.peak_flops) : "", op, cost.node});
  }
  return FormatTable(rows, "rrrrrll", "  ");
}

void PrintProfile(const Profile& profile, size_t most_shown) {
  const auto transfer = [](const Transfer& part) {
    return fmt::format("{} for {}", DurationToString(part.seconds), BytesToString(part.bytes));
  };
  Print("\nMedians of {}\n{}", CountOf(static_cast<int64_t>(profile.requests), "profiled request"),
        FormatTable(
            {{"Inputs", transfer(profile.inputs)},
             {"Steps", DurationToString(profile.StepSeconds())},
             {"Outputs", transfer(profile.outputs)},
             {"Peak", fmt::format("{:.1f} GFLOP/s on one core, with {}", profile.peak_flops * 1e-9, InstructionSet())}},
            "ll", "  "));
  std::vector<std::string> reasons;
  for (const auto& [name, costs] : {std::pair("op", std::span(profile.ops)), {"step", profile.steps}}) {
    const size_t shown = std::min(most_shown, costs.size());
    if (shown == 0) return;
    Print("\nTime per {}, the slowest {} of {}\n{}", name, shown, costs.size(),
          FormatCosts(profile, costs.first(shown), reasons));
  }
  if (!reasons.empty()) Print("\nWhy the marked steps missed their fast path\n");
  for (size_t i = 0; i < reasons.size(); ++i) Print("  [{}] {}\n", i + 1, reasons[i]);
}

void WriteCosts(JsonWriter& json, std::string_view key, std::span<const StepCost> costs) {
  json.Key(key).BeginArray();
  for (const StepCost& cost : costs) {
    json.BeginObject();
    if (!cost.node.empty()) json.Field("node", cost.node);
    json.Field("op", cost.op).Field("median_us", cost.seconds * 1e6).Field("mean_us", cost.mean_seconds * 1e6);
    json.Field("calls", cost.calls).Field("flops", cost.flops).Field("gflops", FlopsPerSecond(cost) * 1e-9);
    if (!cost.slow_path.empty()) json.Field("slow_path", cost.slow_path);
    json.EndObject();
  }
  json.EndArray();
}

void PrintTimesAsText(const BenchCommand& command, const Requests& requests, int64_t batch_rows,
                      const Measurement& measured) {
  const Latencies& latencies = measured.timing.latencies;
  const std::string& key = requests.model().definition().key;
  Print("{}",
        FormatTable(
            {{"Model", key.empty() ? command.model.path : fmt::format("{}, signature {}", command.model.path, key)},
             {"Requests", fmt::format("{} each, {}, on {}", CountOf(batch_rows, "row"),
                                      requests.made_up() ? "made up" : "from " + requests.source(),
                                      CountOf(command.threads, "thread"))},
             {"Load", DurationToString(measured.load_seconds)},
             {"Latency",
              fmt::format("p50 {}, p90 {}, p99 {}", DurationToString(latencies.Quantile(0.5)),
                          DurationToString(latencies.Quantile(0.9)), DurationToString(latencies.Quantile(0.99)))},
             {"Throughput",
              fmt::format("{} requests and {} rows a second, over {}", CountToString(measured.Rate(latencies.count())),
                          CountToString(measured.Rate(measured.timing.rows)), DurationToString(measured.seconds))}},
            "ll"));
  PrintProfile(measured.profile, command.steps_shown);
}

void PrintTimesAsJson(const BenchCommand& command, const Requests& requests, int64_t batch_rows,
                      const Measurement& measured) {
  const Latencies& latencies = measured.timing.latencies;
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Field("model", command.model.path).Field("signature", requests.model().definition().key);
  json.Field("generated_input", requests.made_up()).Field("batch_size", batch_rows).Field("threads", command.threads);
  json.Field("load_seconds", measured.load_seconds)
      .Field("seconds", measured.seconds)
      .Field("requests", latencies.count());
  json.Field("p50_us", latencies.Quantile(0.5) * 1e6).Field("p90_us", latencies.Quantile(0.9) * 1e6);
  json.Field("p99_us", latencies.Quantile(0.99) * 1e6).Field("mean_us", latencies.mean() * 1e6);
  json.Field("requests_per_second", measured.Rate(latencies.count()));
  json.Field("rows_per_second", measured.Rate(measured.timing.rows));
  const Profile& profile = measured.profile;
  json.Field("instruction_set", InstructionSet()).Field("peak_gflops", profile.peak_flops * 1e-9);
  json.Field("input_bytes", profile.inputs.bytes).Field("inputs_us", profile.inputs.seconds * 1e6);
  json.Field("output_bytes", profile.outputs.bytes).Field("outputs_us", profile.outputs.seconds * 1e6);
  WriteCosts(json, "ops", profile.ops);
  WriteCosts(json, "steps", profile.steps);
  json.EndObject();
  Print("{}\n", text);
}

}  // namespace

ExitStatus BenchCommand::Run() const {
  Measurement measured;
  const double load_start = Now();
  Requests source(model, requests);
  measured.load_seconds = Now() - load_start;
  const Signature& signature = source.model().signature();
  const std::vector<Batch> pool = source.TakePool();
  // A bad request should fail here, where its line is known.
  const double warm_end = Now() + seconds / 10;
  for (size_t i = 0; i == 0 || Now() < warm_end || (i < pool.size() && !source.made_up()); ++i) {
    RunBatch(signature, pool[i % pool.size()], source.source());
  }

  const double start = Now();
  std::vector<std::future<Timing>> callers;
  for (int i = 0; i < threads; ++i)
    callers.push_back(std::async(std::launch::async, [&] { return TimeRuns(signature, pool, seconds); }));
  for (std::future<Timing>& caller : callers) {
    const Timing timing = caller.get();
    measured.timing.latencies.Merge(timing.latencies);
    measured.timing.rows += timing.rows;
  }
  measured.seconds = Now() - start;

  // Apart from the rest, since reading the clock at each step slows a run.
  measured.profile = ProfileRuns(signature, pool, seconds / 5);
  (json ? PrintTimesAsJson : PrintTimesAsText)(*this, source, RowCount(pool[0]), measured);
  return ExitStatus::kOk;
}

}  // namespace plateau::core
