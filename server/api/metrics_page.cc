#include "server/api/metrics_page.h"

#include <prometheus/text_serializer.h>

#include <utility>

#include "io/text.h"
#include "server/models/servable.h"

namespace plateau::core {

using prometheus::MetricType;

void MetricsPage::Family(std::string name, MetricType type, std::string help) {
  families_.push_back({std::move(name), std::move(help), type});
}

void MetricsPage::Add(Labels labels, int64_t value) {
  prometheus::ClientMetric& sample = families_.back().metric.emplace_back();
  sample.label = std::move(labels);
  sample.counter.value = sample.gauge.value = static_cast<double>(value);
}

void MetricsPage::Add(Labels labels, const prometheus::Histogram& histogram) {
  families_.back().metric.emplace_back(histogram.Collect()).label = std::move(labels);
}

void MetricsPage::Gauge(std::string name, std::string help, size_t value) {
  Family(std::move(name), MetricType::Gauge, std::move(help));
  Add({}, static_cast<int64_t>(value));
}

void MetricsPage::AddModels(const Catalog::Entries& models) {
  AddLoads(models);
  Family("plateau_model_memory_bytes", MetricType::Gauge, "The ledger of each version that is being served.");
  for (const auto& [name, model] : models) {
    for (const auto& [version, servable] : model.available) {
      for (int i = 0; i < kUseCount; ++i) {
        const auto use = static_cast<Use>(i);
        Add({{"model", name}, {"version", std::to_string(version)}, {"kind", std::string(UseName(use))}},
            static_cast<int64_t>(servable->budget().usage(use).bytes));
      }
    }
  }
  AddTables(models);
}

void MetricsPage::AddLoads(const Catalog::Entries& models) {
  Family("plateau_model_loads_total", MetricType::Counter, "Attempts to load a version.");
  std::map<std::string, LoadHistory> by_path;  // Two models may share a folder.
  for (const auto& [name, model] : models) {
    Add({{"model", name}, {"outcome", "loaded"}}, model.loads);
    Add({{"model", name}, {"outcome", "failed"}}, model.failed_loads);
    for (const VersionStatus& status : model.statuses) {
      if (status.history.path.empty()) continue;
      LoadHistory& sum = by_path[Visible(status.history.path)];
      sum.loads += status.history.loads;
      sum.failures += status.history.failures;
      sum.micros += status.history.micros;
    }
  }
  Family(":tensorflow:cc:saved_model:load_attempt_count", MetricType::Counter, "Attempts to load a version.");
  for (const auto& [path, history] : by_path) {
    Add({{"model_path", path}, {"status", "success"}}, history.loads);
    Add({{"model_path", path}, {"status", "fail"}}, history.failures);
  }
  Family(":tensorflow:cc:saved_model:load_latency", MetricType::Counter, "Microseconds of the loads that succeeded.");
  for (const auto& [path, history] : by_path) Add({{"model_path", path}}, history.micros);
}

// Only counts: the keys themselves are users' data.
void MetricsPage::AddTables(const Catalog::Entries& models) {
  std::vector<std::pair<Labels, TableStatistics>> tables;
  for (const auto& [name, model] : models) {
    for (const auto& [version, servable] : model.available) {
      for (TableStatistics& table : servable->session().ReadTableStatistics()) {
        Labels labels = {{"model", name}, {"version", std::to_string(version)}, {"table", Visible(table.name)}};
        tables.emplace_back(std::move(labels), std::move(table));
      }
    }
  }
  Family("plateau_table_keys_total", MetricType::Counter, "Keys that were looked up in a vocabulary table.");
  for (const auto& [labels, table] : tables) Add(labels, table.keys_looked_up);
  Family("plateau_table_unknown_keys_total", MetricType::Counter, "Keys that a vocabulary table did not know.");
  for (const auto& [labels, table] : tables) Add(labels, table.unknown_keys);
}

std::string MetricsPage::Text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace plateau::core
