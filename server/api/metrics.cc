#include "server/api/metrics.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "io/text.h"
#include "server/models/servable.h"

namespace plateau::core {
namespace {

class Exposition {
 public:
  // The samples that follow belong to this family.
  void Family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }
  template <class Number>
  void Sample(std::string_view labels, Number value, std::string_view suffix = "") {
    text_ += labels.empty() ? fmt::format("{}{} {}\n", name_, suffix, value)
                            : fmt::format("{}{}{{{}}} {}\n", name_, suffix, labels, value);
  }
  void Gauge(std::string_view name, std::string_view help, size_t value) {
    Family(name, "gauge", help);
    Sample("", value);
  }

  std::string Take() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

// The value must hold no control characters.
std::string Label(std::string_view name, std::string_view value) {
  std::string label = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '"' || c == '\\') label += '\\';
    label += c;
  }
  return label + '"';
}

// Names hold no control characters: see CheckModelConfig.
std::string ModelLabel(std::string_view name) { return Label("model", name); }

std::string CallLabels(std::string_view model, Protocol protocol, Method method) {
  constexpr std::string_view kMethods[] = {"predict", "classify", "regress", "multi_inference", "metadata", "status"};
  return fmt::format(R"({},protocol="{}",method="{}")", ModelLabel(model),
                     protocol == Protocol::kRest ? "rest" : "grpc", kMethods[static_cast<int>(method)]);
}

size_t ResidentBytes() {
  size_t mapped_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

void WriteModels(Exposition& out, const Catalog::Entries& models) {
  out.Family("plateau_model_loads_total", "counter", "Attempts to load a version.");
  for (const auto& [name, model] : models) {
    out.Sample(ModelLabel(name) + R"(,outcome="loaded")", model.loads);
    out.Sample(ModelLabel(name) + R"(,outcome="failed")", model.failed_loads);
  }
  out.Family("plateau_model_memory_bytes", "gauge", "The ledger of each version that is being served.");
  for (const auto& [name, model] : models) {
    for (const auto& [version, servable] : model.available) {
      for (int i = 0; i < kUseCount; ++i) {
        const auto use = static_cast<Use>(i);
        out.Sample(fmt::format(R"({},version="{}",kind="{}")", ModelLabel(name), version, UseName(use)),
                   servable->budget().usage(use).bytes);
      }
    }
  }
}

// Only counts: the keys themselves are users' data.
void WriteTables(Exposition& out, const Catalog::Entries& models) {
  std::vector<std::pair<std::string, TableStatistics>> tables;
  for (const auto& [name, model] : models) {
    for (const auto& [version, servable] : model.available) {
      for (TableStatistics& table : servable->session().ReadTableStatistics()) {
        std::string labels =
            fmt::format(R"({},version="{}",{})", ModelLabel(name), version, Label("table", Visible(table.name)));
        tables.emplace_back(std::move(labels), std::move(table));
      }
    }
  }
  out.Family("plateau_table_keys_total", "counter", "Keys that were looked up in a vocabulary table.");
  for (const auto& [labels, table] : tables) out.Sample(labels, table.keys_looked_up);
  out.Family("plateau_table_unknown_keys_total", "counter", "Keys that a vocabulary table did not know.");
  for (const auto& [labels, table] : tables) out.Sample(labels, table.unknown_keys);
}

}  // namespace

void Metrics::Record(const Call& call, Code code) {
  const double seconds = 1e-9 * static_cast<double>(MonotonicNanos() - call.arrival_ns);
  // Callers choose the name, and must not be able to add series without end.
  const Key key(catalog_.Has(call.model.name) ? call.model.name : "", call.protocol, call.method);
  const std::lock_guard lock(mutex_);
  Series& series = series_[key];
  ++series.calls[code];
  if (code != Code::kOk) return;
  ++series.buckets[std::ranges::lower_bound(kBucketSeconds, seconds) - kBucketSeconds.begin()];
  series.seconds += seconds;
}

std::string Metrics::Render(const Activity& activity) {
  const Catalog::Entries models = catalog_.Snapshot();
  std::unique_lock lock(mutex_);
  std::erase_if(series_, [&](const auto& entry) {
    const std::string& model = std::get<std::string>(entry.first);
    return !model.empty() && !models.contains(model);
  });
  const std::map<Key, Series> all = series_;
  lock.unlock();

  Exposition out;
  out.Family("plateau_requests_total", "counter", "Requests, by their status code.");
  for (const auto& [key, series] : all) {
    for (const auto& [code, count] : series.calls) {
      out.Sample(fmt::format(R"({},code="{}")", std::apply(CallLabels, key), CodeName(code)), count);
    }
  }
  out.Family("plateau_request_seconds", "histogram", "From arrival to reply, for the requests that succeeded.");
  for (const auto& [key, series] : all) {
    const std::string labels = std::apply(CallLabels, key);
    int64_t count = 0;
    for (size_t i = 0; i < series.buckets.size(); ++i) {
      const std::string bound = i < kBucketSeconds.size() ? fmt::format("{}", kBucketSeconds[i]) : "+Inf";
      out.Sample(fmt::format(R"({},le="{}")", labels, bound), count += series.buckets[i], "_bucket");
    }
    out.Sample(labels, series.seconds, "_sum");
    out.Sample(labels, count, "_count");
  }
  WriteModels(out, models);
  WriteTables(out, models);
  out.Gauge("plateau_requests_waiting", "Requests in the queue.", activity.waiting);
  out.Gauge("plateau_requests_running", "Requests that a worker has.", activity.running);
  out.Gauge("plateau_request_memory_bytes", "Bodies, inputs and unsent replies.", activity.request_bytes);
  out.Gauge("plateau_memory_bytes", "The whole ledger.", Budget::Process()->used());
  out.Gauge("process_resident_memory_bytes", "Resident memory.", ResidentBytes());
  return out.Take();
}

}  // namespace plateau::core
