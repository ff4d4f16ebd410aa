#include <algorithm>
#include <functional>
#include <future>
#include <map>

#include "cli/commands/commands.h"
#include "cli/model/latencies.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"

namespace plateau::core {
namespace {

struct Step {
  std::string node;
  std::string op;
  double seconds = 0;  // In a run, on average.
};

class StepTimer {
 public:
  void OnStep(std::string_view node, std::string_view op, int64_t nanos) {
    auto entry = steps_.find(node);
    if (entry == steps_.end()) entry = steps_.emplace(node, Step{std::string(node), std::string(op)}).first;
    entry->second.seconds += static_cast<double>(nanos) * 1e-9;
  }

  std::vector<Step> SlowestFirst(int64_t runs) const {
    std::vector<Step> steps;
    for (const auto& [node, step] : steps_) steps.push_back({node, step.op, step.seconds / static_cast<double>(runs)});
    std::ranges::stable_sort(steps, std::greater(), &Step::seconds);
    return steps;
  }

 private:
  std::map<std::string, Step, std::less<>> steps_;
};

struct Timing {
  Latencies latencies;
  int64_t rows = 0;
};

// Runs the pool's batches in turn, at least once, for `seconds`.
Timing TimeRuns(const Signature& signature, const std::vector<Batch>& pool, double seconds,
                const StepListener* on_step = nullptr) {
  std::vector<std::vector<const Tensor*>> inputs(pool.size());
  for (size_t i = 0; i < pool.size(); ++i) {
    for (const Tensor& input : pool[i].inputs) inputs[i].push_back(input.has_value() ? &input : nullptr);
  }
  std::vector<Tensor> results(signature.definition().outputs.size());
  Timing timing;
  const double end = Now() + seconds;
  for (size_t i = 0;; i = (i + 1) % pool.size()) {
    const double start = Now();
    signature.Run(inputs[i], results, {.on_step = on_step});
    std::ranges::fill(results, Tensor());
    const double stop = Now();
    timing.latencies.Add(stop - start);
    timing.rows += RowCount(pool[i]);
    if (stop >= end) return timing;
  }
}

struct Measurement {
  double Rate(int64_t count) const { return static_cast<double>(count) / seconds; }
  double StepSeconds() const {
    double total = 0;
    for (const Step& step : steps) total += step.seconds;
    return total;
  }

  double load_seconds = 0;
  double seconds = 0;
  Timing timing;
  std::vector<Step> steps;
};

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
  const size_t shown = std::min<size_t>(command.steps_shown, measured.steps.size());
  if (shown == 0) return;
  std::vector<std::vector<std::string>> rows;
  const double total = std::max(measured.StepSeconds(), 1e-12);
  for (const Step& step : std::span(measured.steps).first(shown)) {
    rows.push_back(
        {DurationToString(step.seconds), fmt::format("{:.1f}%", 100 * step.seconds / total), step.op, step.node});
  }
  Print("\nTime per step, the slowest {} of {}\n{}", shown, measured.steps.size(), FormatTable(rows, "rrll", "  "));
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
  json.Field("rows_per_second", measured.Rate(measured.timing.rows)).Key("steps").BeginArray();
  for (const Step& step : measured.steps) {
    json.BeginObject().Field("node", step.node).Field("op", step.op).Field("mean_us", step.seconds * 1e6).EndObject();
  }
  json.EndArray().EndObject();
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
  StepTimer timer;
  const StepListener on_step = std::bind_front(&StepTimer::OnStep, &timer);
  const int64_t timed_runs = TimeRuns(signature, pool, seconds / 5, &on_step).latencies.count();
  measured.steps = timer.SlowestFirst(timed_runs);
  (json ? PrintTimesAsJson : PrintTimesAsText)(*this, source, RowCount(pool[0]), measured);
  return ExitStatus::kOk;
}

}  // namespace plateau::core
