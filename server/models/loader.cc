#include "server/models/loader.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/deadline.h"
#include "base/log.h"
#include "server/models/servable.h"

namespace plateau::core {
namespace {

constexpr int64_t kNever = INT64_MAX;
constexpr double kSettleSeconds = 1;  // Where folders are not polled.
constexpr double kRetiredCheckSeconds = 0.01;
constexpr double kLongestSleepSeconds = 3600;

int64_t After(double seconds) { return seconds > 0 ? MonotonicNanos() + SecondsToNanos(seconds) : kNever; }

std::vector<ModelConfig> FirstConfigs(const LoadOptions& options) {
  if (!options.config_file.empty()) return ReadModelConfigs(options.config_file);
  const ModelConfig config{options.model_name, options.model_base_path};
  CheckModelConfig(config);
  return {config};
}

}  // namespace

Loader::Loader(const LoadOptions& options, Catalog& catalog, WarmUp warm_up)
    : options_(options),
      configs_(FirstConfigs(options)),
      context_{options, catalog,
               [this, warm_up = std::move(warm_up)](const std::string& name, int64_t version, const std::string& path) {
                 heap_needs_trim_ = true;
                 const RunOptions run_options{.cancelled = &stopping_};
                 auto servable = std::make_shared<const Servable>(name, version, path, options_, run_options);
                 if (options_.warm_up) warm_up(*servable, path, run_options);
                 servable->session().ResetTableStatistics();
                 return servable;
               },
               retired_} {
  Sync(/*wait_to_settle=*/false);
  FreeRetired();
}

Loader::~Loader() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Loader::StartWatching() {
  thread_ = std::thread([this] { Watch(); });
}

void Loader::Watch() {
  const double config_period = options_.config_file.empty() ? 0 : options_.config_poll_seconds;
  const double folder_period = options_.folder_poll_seconds;
  int64_t next_config = After(config_period), next_folders = After(folder_period);
  for (;;) {
    const int64_t wake =
        std::min({next_config, next_folders, After(retired_.empty() ? kLongestSleepSeconds : kRetiredCheckSeconds)});
    if (std::unique_lock lock(mutex_);
        stop_.wait_for(lock, std::chrono::nanoseconds(wake - MonotonicNanos()), [this] { return stopping_.load(); })) {
      return;
    }
    bool due = MonotonicNanos() >= next_folders;
    if (MonotonicNanos() >= next_config) {
      due |= RereadConfig();
      next_config = After(config_period);
    }
    if (due) {
      const bool settling = Sync(/*wait_to_settle=*/true);
      const bool sooner = settling && (folder_period <= 0 || folder_period > kSettleSeconds);
      next_folders = After(sooner ? kSettleSeconds : folder_period);
    }
    FreeRetired();
  }
}

bool Loader::RereadConfig() {
  try {
    const std::vector<ModelConfig> before = std::exchange(configs_, ReadModelConfigs(options_.config_file));
    config_problem_.clear();
    return configs_ != before;
  } catch (...) {
    const std::string problem = CurrentError().what();
    if (std::exchange(config_problem_, problem) != problem) LogError("the models stay as they are: " + problem);
    return false;
  }
}

bool Loader::Sync(bool wait_to_settle) {
  for (auto model = models_.begin(); model != models_.end();) {
    const bool listed = std::ranges::count(configs_, model->first, &ModelConfig::name) > 0;
    if (!listed) model->second.RetireAll();
    model = listed ? std::next(model) : models_.erase(model);
  }
  bool settling = false;
  for (const ModelConfig& config : configs_) {
    if (stopping_) break;
    settling |= models_.try_emplace(config.name, context_, config.name).first->second.Sync(config, wait_to_settle);
    FreeRetired();
  }
  return settling;
}

// Here and not in the last request that held the version, which would be slow for it.
void Loader::FreeRetired() {
  heap_needs_trim_ |= std::erase_if(retired_, [](const auto& servable) { return servable.use_count() == 1; }) > 0;
  // Weights are mappings of their own, but graphs and plans are in malloc's heap.
  if (std::exchange(heap_needs_trim_, false)) malloc_trim(0);
}

}  // namespace plateau::core
