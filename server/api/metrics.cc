#include "server/api/metrics.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>

#include "server/api/metrics_page.h"

namespace plateau::core {
namespace {

using prometheus::Histogram;
using prometheus::MetricType;

// TensorFlow Serving prints its bounds to six digits, and rules select a bucket by that text.
Histogram::BucketBoundaries Exponential(double first, double factor, int count) {
  Histogram::BucketBoundaries bounds;
  for (; count-- > 0; first *= factor) bounds.push_back(std::stod(fmt::format("{:.6g}", first)));
  return bounds;
}

double Micros(int64_t nanos) { return 1e-3 * static_cast<double>(nanos); }

struct Route {
  auto operator<=>(const Route&) const = default;

  bool is_inference() const { return method <= Method::kRegress; }
  std::string RestName() const {
    constexpr const char* kNames[] = {"predict",  "classify", "regress",      "multi_inference",
                                      "metadata", "status",   "reload_config"};
    return kNames[static_cast<int>(method)];
  }

  Protocol protocol;
  Method method;
};

std::string GrpcName(Method method) {
  return method == Method::kPredict ? "Predict" : method == Method::kClassify ? "Classify" : "Regress";
}

struct RouteCounts {
  std::map<Code, int64_t> calls;
  Histogram seconds{
      {0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}};
};

struct Latency {
  Histogram micros{Exponential(10, 1.8, 33)};
};

struct ModelCounts {
  // By version. Calls that reached no version are under nullopt.
  std::map<std::optional<int64_t>, std::map<Route, RouteCounts>> versions;

  // The counts behind TensorFlow Serving's metrics.
  std::map<Code, int64_t> requests;
  std::map<Route, Latency> request_latency;
  std::map<Method, Latency> run_latency;
  Histogram examples{Exponential(1, 2, 15)};
  int64_t example_total = 0;
};

using Models = std::map<std::string, ModelCounts, std::less<>>;

// Removes the series of models and versions that the catalog no longer lists, so that they do not accumulate.
void Prune(Models& models, const Catalog::Entries& listed) {
  std::erase_if(models, [&](const auto& model) { return !model.first.empty() && !listed.contains(model.first); });
  for (auto& [name, model] : models) {
    const auto entry = listed.find(name);
    std::erase_if(model.versions, [&](const auto& version) {
      return version.first && (entry == listed.end() || std::ranges::count(entry->second.statuses, *version.first,
                                                                           &VersionStatus::version) == 0);
    });
  }
}

void AddOwnNames(MetricsPage& page, const Models& models) {
  std::vector<std::pair<Labels, const RouteCounts*>> series;
  for (const auto& [name, model] : models) {
    for (const auto& [version, routes] : model.versions) {
      for (const auto& [route, counts] : routes) {
        series.emplace_back(Labels{{"model", name},
                                   {"protocol", route.protocol == Protocol::kRest ? "rest" : "grpc"},
                                   {"method", route.RestName()},
                                   {"version", version ? std::to_string(*version) : ""}},
                            &counts);
      }
    }
  }
  page.Family("plateau_requests_total", MetricType::Counter, "Requests, by their status code.");
  for (const auto& [labels, counts] : series) {
    for (const auto& [code, count] : counts->calls) {
      Labels with_code = labels;
      with_code.insert(with_code.end() - 1, {"code", std::string(CodeName(code))});
      page.Add(std::move(with_code), count);
    }
  }
  page.Family("plateau_request_seconds", MetricType::Histogram,
              "From arrival to reply, for the requests that succeeded.");
  for (const auto& [labels, counts] : series) page.Add(labels, counts->seconds);
}

void AddServingsNames(MetricsPage& page, const Models& models) {
  page.Family(":tensorflow:serving:request_count", MetricType::Counter, "Requests, by their status code.");
  for (const auto& [name, model] : models) {
    for (const auto& [code, count] : model.requests)
      page.Add({{"model_name", name}, {"status", std::string(CodeName(code))}}, count);
  }
  page.Family(":tensorflow:serving:request_latency", MetricType::Histogram, "Microseconds from arrival to reply.");
  for (const auto& [name, model] : models) {
    for (const auto& [route, latency] : model.request_latency) {
      const bool is_rest = route.protocol == Protocol::kRest;
      const std::string api = !route.is_inference() ? "" : is_rest ? route.RestName() : GrpcName(route.method);
      page.Add({{"model_name", name}, {"API", api}, {"entrypoint", is_rest ? "REST" : "GRPC"}}, latency.micros);
    }
  }
  page.Family(":tensorflow:serving:runtime_latency", MetricType::Histogram, "Microseconds of a request's run.");
  for (const auto& [name, model] : models) {
    for (const auto& [method, latency] : model.run_latency)
      page.Add({{"model_name", name}, {"API", GrpcName(method)}, {"runtime", "TF1"}}, latency.micros);
  }
  page.Family(":tensorflow:serving:request_example_counts", MetricType::Histogram, "tf.Examples in a request.");
  for (const auto& [name, model] : models) {
    if (model.example_total > 0) page.Add({{"model", name}}, model.examples);
  }
  page.Family(":tensorflow:serving:request_example_count_total", MetricType::Counter, "tf.Examples in all requests.");
  for (const auto& [name, model] : models) {
    if (model.example_total > 0) page.Add({{"model", name}}, model.example_total);
  }
}

struct BatchCounts {
  void AddTo(MetricsPage& page) const {
    if (runs == 0) return;
    const std::string prefix = ":tensorflow:serving:batching_session:";
    page.Family(prefix + "wrapped_run_count", MetricType::Counter, "Batches that ran.");
    page.Add({}, runs);
    page.Family(prefix + "input_batch_size", MetricType::Histogram, "The rows that requests brought to a batch.");
    page.Add({}, rows);
    page.Family(prefix + "processed_batch_size", MetricType::Histogram, "Its rows once it was filled up.");
    page.Add({}, rows_run);
    page.Family(prefix + "queuing_latency", MetricType::Histogram, "Microseconds that a request waited for its batch.");
    page.Add({{"thread_pool_name", "model_server_batch_threads"}}, wait_micros);
  }

  int64_t runs = 0;
  Histogram rows{Exponential(1, 2, 14)};
  Histogram rows_run{Exponential(1, 2, 14)};
  Histogram wait_micros{Exponential(100, 1.2, 52)};
};

size_t ResidentBytes() {
  size_t mapped_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

struct Metrics::Counts {
  std::mutex mutex;
  Models models;
  BatchCounts batches;
};

Metrics::Metrics(const Catalog& catalog) : catalog_(catalog), counts_(std::make_unique<Counts>()) {}
Metrics::~Metrics() = default;

void Metrics::Record(const Call& call, Code code) {
  const int64_t nanos = MonotonicNanos() - call.arrival_ns;
  // Callers choose the name, and must not be able to add series without end.
  const std::string_view name = call.is_for_listed_model ? std::string_view(call.model.name) : "";
  const Route route{call.protocol, call.method};
  const std::lock_guard lock(counts_->mutex);
  auto found = counts_->models.find(name);
  if (found == counts_->models.end() || !found->second.versions.contains(call.version)) {
    Prune(counts_->models, catalog_.Snapshot());
    found = counts_->models.try_emplace(std::string(name)).first;
  }
  ModelCounts& model = found->second;
  RouteCounts& counts = model.versions[call.version][route];
  ++counts.calls[code];
  if (code == Code::kOk) counts.seconds.Observe(1e-9 * static_cast<double>(nanos));

  if (!route.is_inference() && call.protocol == Protocol::kGrpc) return;
  ++model.requests[code];
  if (code == Code::kOk)
    model.request_latency[route.is_inference() ? route : Route{call.protocol, Method::kStatus}].micros.Observe(
        Micros(nanos));
  if (call.run_ns) model.run_latency[call.method].micros.Observe(Micros(*call.run_ns));
  if (call.examples > 0) model.examples.Observe(static_cast<double>(call.examples));
  model.example_total += call.examples;
}

void Metrics::RecordBatch(const JobBatch& batch, int64_t rows_run) {
  const int64_t now = MonotonicNanos();
  const std::lock_guard lock(counts_->mutex);
  BatchCounts& counts = counts_->batches;
  ++counts.runs;
  counts.rows.Observe(static_cast<double>(batch.rows));
  counts.rows_run.Observe(static_cast<double>(rows_run));
  for (const Job& job : batch.jobs) counts.wait_micros.Observe(Micros(now - job.read_ns));
}

std::string Metrics::Render(const Activity& activity) {
  MetricsPage page;
  std::unique_lock lock(counts_->mutex);
  const Catalog::Entries models = catalog_.Snapshot();
  Prune(counts_->models, models);
  AddOwnNames(page, counts_->models);
  AddServingsNames(page, counts_->models);
  counts_->batches.AddTo(page);
  lock.unlock();

  page.AddModels(models);
  page.Family("plateau_rejected_configs_total", MetricType::Counter,
              "Lists of models that were bad, and changed nothing.");
  page.Add({}, catalog_.rejected_configs());
  page.Gauge("plateau_requests_waiting", "Requests in the queues.", activity.waiting);
  page.Gauge("plateau_requests_running", "Requests and batches that a worker has.", activity.running);
  page.Gauge("plateau_request_memory_bytes", "Bodies, inputs and unsent replies.", activity.request_bytes);
  page.Gauge("plateau_memory_bytes", "The whole ledger.", Budget::Process()->used());
  page.Gauge("process_resident_memory_bytes", "Resident memory.", ResidentBytes());
  return page.Text();
}

}  // namespace plateau::core
