// Counts of what was served, and the ledger, for Prometheus: under Plateau's names, and under TensorFlow Serving's.
// Safe on any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "server/api/lane.h"

namespace plateau::core {

// What the dispatcher is doing at this moment.
struct Activity {
  size_t waiting = 0;
  size_t running = 0;
  size_t request_bytes = 0;
};

class Metrics {
 public:
  explicit Metrics(const Catalog& catalog);
  ~Metrics();

  void Record(const Call& call, Code code);
  void RecordBatch(const JobBatch& batch, int64_t rows_run);
  std::string Render(const Activity& activity);

 private:
  struct Counts;

  const Catalog& catalog_;
  const std::unique_ptr<Counts> counts_;
};

}  // namespace plateau::core
