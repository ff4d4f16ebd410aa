// One scrape's families of metrics, which prometheus-cpp puts into text.
#pragma once

#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>

#include <cstdint>
#include <string>
#include <vector>

#include "server/models/catalog.h"

namespace plateau::core {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class MetricsPage {
 public:
  // The samples that follow belong to this family.
  void Family(std::string name, prometheus::MetricType type, std::string help);
  void Add(Labels labels, int64_t value);
  void Add(Labels labels, const prometheus::Histogram& histogram);
  void Gauge(std::string name, std::string help, size_t value);

  // The loads, the memory and the tables of each version.
  void AddModels(const Catalog::Entries& models);

  std::string Text() const;

 private:
  void AddLoads(const Catalog::Entries& models);
  void AddTables(const Catalog::Entries& models);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace plateau::core
