#include "server/models/model_versions.h"

#include <algorithm>
#include <utility>

#include "base/deadline.h"
#include "base/error.h"
#include "base/local_path.h"
#include "base/log.h"

namespace plateau::core {
namespace {

// How many unloaded versions a model's status still lists.
constexpr int kEndedVersionsListed = 8;

}  // namespace

bool ModelVersions::Sync(const ModelConfig& config, bool wait_to_settle) {
  if (!std::exchange(asked_for_logging_, config.asks_for_logging) && config.asks_for_logging)
    LogWarning(fmt::format("model '{}': logging_config has no effect, and no request is logged", name_));
  bool settling = false;
  std::set<int64_t> candidates, kept;
  for (const auto& [number, path] : ListFolders(config)) {
    if (kept.size() == config.policy.count) break;
    candidates.insert(number);
    settling |= Refresh(number, path, wait_to_settle);
    if (versions_[number].servable) kept.insert(number);
  }
  // If no wanted version has loaded, all the served versions stay. Otherwise one old version stays for each version
  // that the policy names and that has not loaded yet.
  size_t stand_ins = kept.empty() ? SIZE_MAX : CountLateVersions(config.policy);
  for (const auto& [number, version] : versions_) {
    if (stand_ins > 0 && version.servable && kept.insert(number).second) --stand_ins;
  }
  MoveLabels(config.labels, kept);
  for (const auto& [number, version] : versions_) {
    if (version.servable && !kept.contains(number)) Retire(number);
  }
  ForgetOldVersions(candidates);
  Publish(!candidates.empty() && std::ranges::all_of(candidates, [&](int64_t number) {
    const Version& version = versions_[number];
    return !version.servable && version.failed == version.seen && version.retries == context_.options.max_retries;
  }));
  return settling;
}

void ModelVersions::RetireAll() {
  context_.catalog.Remove(name_);
  for (const auto& [number, version] : versions_) {
    if (version.servable) Retire(number);
  }
}

VersionFolders ModelVersions::ListFolders(const ModelConfig& config) {
  VersionFolders folders;
  std::string problem;
  try {
    folders = ListVersionFolders(std::string(WithoutFileScheme(config.base_path)));
    if (folders.empty()) throw NotFound("{0} has no version: expected a folder such as {0}/1", config.base_path);
    std::erase_if(folders, [&](const auto& folder) { return !config.policy.Admits(folder.first); });
    for (const int64_t number : config.policy.only.value_or(std::set<int64_t>())) {
      if (!folders.contains(number)) throw NotFound("{} has no version {}", config.base_path, number);
    }
  } catch (const Error& error) {
    problem = error.message();
  }
  if (!problem.empty() && problem != folder_problem_) LogError(fmt::format("model '{}': {}", name_, problem));
  folder_problem_ = problem;
  return folders;
}

size_t ModelVersions::CountLateVersions(const VersionPolicy& policy) const {
  if (!policy.only) return 0;
  return std::ranges::count_if(*policy.only, [this](int64_t number) {
    const auto found = versions_.find(number);
    return found == versions_.end() || !found->second.servable;
  });
}

bool ModelVersions::Refresh(int64_t number, const std::string& path, bool wait_to_settle) {
  Version& version = versions_[number];
  const uint64_t stamp = StampFolder(path);
  if (version.loaded == stamp) return false;
  if (std::exchange(version.seen, stamp) != stamp && wait_to_settle) return true;
  if (version.failed == stamp) {
    if (version.retries == context_.options.max_retries || MonotonicNanos() < version.retry_at_ns) return false;
    ++version.retries;
  } else {
    version.retries = 0;
  }
  Load(number, path, stamp);
  return false;
}

void ModelVersions::Load(int64_t number, const std::string& path, uint64_t stamp) {
  Version& version = versions_[number];
  if (!version.servable) {
    version.state = VersionState::kLoading;
    Publish();
  }
  version.history.path = path;
  const int64_t start_ns = MonotonicNanos();
  try {
    RefuseFrozenGraph(path);
    AssetSizes assets(path);
    version.assets.RequireNoneCutShortIn(assets);
    std::shared_ptr<const Servable> servable = context_.load(name_, number, path);
    // A vocabulary that is cut short loads without complaint, and then gives wrong answers.
    if (StampFolder(path) != stamp) throw FailedPrecondition("its files changed while they were read");
    if (version.servable) context_.retired.push_back(version.servable);
    version = {.servable = std::move(servable),
               .assets = std::move(assets),
               .state = VersionState::kAvailable,
               .seen = stamp,
               .loaded = stamp,
               .history = version.history};
    ++version.history.loads;
    version.history.micros += (MonotonicNanos() - start_ns) / 1000;
    ++loads_;
    LogInfo(fmt::format("model '{}': loaded version {} from {}", name_, number, path));
  } catch (...) {
    const Error error = CurrentError();
    if (!version.servable) {
      version.state = VersionState::kEnd;
      version.error = error;
    }
    version.failed = stamp;
    version.retry_at_ns = MonotonicNanos() + context_.options.retry_interval_micros * 1000;
    ++version.history.failures;
    ++failed_loads_;
    LogError(fmt::format("model '{}': cannot load version {} from {}: {}", name_, number, path, error.what()));
  }
}

// A label moves only to a version that is being served. Until then it holds on to the one that it had.
void ModelVersions::MoveLabels(const VersionLabels& wanted, std::set<int64_t>& kept) {
  VersionLabels labels = wanted;
  for (auto& [label, number] : labels) {
    const auto before = labels_.find(label);
    if (kept.contains(number) || before == labels_.end() || before->second == number) continue;
    const auto held = versions_.find(before->second);
    if (held == versions_.end() || !held->second.servable) continue;
    number = held->first;
    kept.insert(number);
  }
  labels_ = std::move(labels);
}

void ModelVersions::Retire(int64_t number) {
  Version& version = versions_.at(number);
  context_.retired.push_back(version.servable);
  version = {.state = VersionState::kEnd, .history = version.history};
  LogInfo(fmt::format("model '{}': unloading version {}", name_, number));
}

void ModelVersions::ForgetOldVersions(const std::set<int64_t>& candidates) {
  int ended = 0;
  std::erase_if(versions_, [&](const auto& entry) {
    const auto& [number, version] = entry;
    if (version.servable || candidates.contains(number)) return false;
    return !version.state || version.error || ++ended > kEndedVersionsListed;
  });
}

void ModelVersions::Publish(bool has_given_up) const {
  CatalogEntry entry{.labels = labels_, .loads = loads_, .failed_loads = failed_loads_, .has_given_up = has_given_up};
  for (const auto& [number, version] : versions_) {
    if (version.servable) entry.available[number] = version.servable;
    if (version.state) entry.statuses.push_back({number, *version.state, version.error, version.history});
    if (!entry.problem) entry.problem = version.error;
  }
  if (!entry.problem && !folder_problem_.empty()) entry.problem = NotFound("{}", folder_problem_);
  context_.catalog.Publish(name_, std::move(entry));
}

}  // namespace plateau::core
