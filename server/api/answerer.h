// What a worker does with a call: reading it, running it alone or in a batch, and writing its reply. Safe on any
// thread.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "server/api/lane.h"
#include "server/api/metrics.h"
#include "server/options.h"

namespace plateau::core {

// Nothing here throws: an error is a reply.
class Answerer {
 public:
  Answerer(const Catalog& catalog, const ServerOptions& options, Metrics& metrics)
      : catalog_(catalog), options_(options), metrics_(metrics) {}

  // A call that may share a batch becomes a job, and any other is answered.
  std::variant<Reply, Job> Start(const std::shared_ptr<Call>& call) const;
  // Gives a reply for each job, or none if they have to run again one by one.
  std::vector<Reply> Run(const JobBatch& batch) const;

 private:
  Reply Status(const Call& call) const;
  std::vector<Reply> RunAsOne(const JobBatch& batch, const BatchingOptions& batching) const;

  const Catalog& catalog_;
  const ServerOptions& options_;
  Metrics& metrics_;
};

}  // namespace plateau::core
