// What is being served. The loader writes it and requests read it, on any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plateau/error.h"
#include "server/models/config.h"

namespace plateau::core {

class Servable;

// Which model a request is for. With neither a version nor a label, it is for the newest version.
struct ModelSpec {
  std::string name;
  std::optional<int64_t> version;
  std::optional<std::string> label;
};

// With TensorFlow Serving's numbers.
enum class VersionState { kLoading = 20, kAvailable = 30, kEnd = 50 };

struct LoadHistory {
  std::string path;
  int64_t loads = 0;
  int64_t failures = 0;
  int64_t micros = 0;  // Of those that succeeded.
};

struct VersionStatus {
  int64_t version = 0;
  VersionState state = VersionState::kEnd;
  std::optional<Error> error;  // Why it did not load.
  LoadHistory history;
};

struct CatalogEntry {
  std::map<int64_t, std::shared_ptr<const Servable>> available;
  VersionLabels labels;
  std::vector<VersionStatus> statuses;  // Newest first.
  int64_t loads = 0;
  int64_t failed_loads = 0;
  std::optional<Error> problem;  // Why no version is available, if that is known.
  bool has_given_up = false;     // Every version has failed, and has used its retries.
};

class Catalog {
 public:
  using Entries = std::map<std::string, CatalogEntry, std::less<>>;

  // Versions and labels change in one step.
  void Publish(const std::string& name, CatalogEntry entry);
  void Remove(const std::string& name);

  // The version stays loaded while the caller holds it. Errors have TensorFlow Serving's codes and words.
  std::shared_ptr<const Servable> Find(const ModelSpec& spec) const;
  std::vector<VersionStatus> Status(const ModelSpec& spec) const;

  bool Has(std::string_view name) const;
  bool ServesEveryModel() const;
  Entries Snapshot() const;

  void CountRejectedConfig() { ++rejected_configs_; }
  int64_t rejected_configs() const { return rejected_configs_; }

 private:
  const CatalogEntry& EntryOf(const ModelSpec& spec) const;

  mutable std::mutex mutex_;
  Entries entries_;
  std::atomic<int64_t> rejected_configs_ = 0;
};

}  // namespace plateau::core
