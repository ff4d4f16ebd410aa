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
constexpr size_t kMostWaitingReloads = 64;
constexpr double kLongestSleepSeconds = 3600;

int64_t After(double seconds) { return seconds > 0 ? MonotonicNanos() + SecondsToNanos(seconds) : kNever; }

Error ShuttingDown() { return {Code::kUnavailable, "the server is shutting down"}; }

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
                 if (options_.warm_up) warm_up(*servable, path, options_.warm_up_rounds, run_options);
                 servable->session().ResetTableStatistics();
                 return servable;
               },
               retired_} {
  Sync({});
  FreeRetired();
}

Loader::~Loader() { Stop(); }

void Loader::Stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  const std::deque<ReloadRequest> waiting = std::exchange(reloads_, {});
  lock.unlock();
  wake_.notify_one();
  for (const ReloadRequest& request : waiting) request.done(ShuttingDown());
  if (thread_.joinable()) thread_.join();
}

void Loader::StartWatching() {
  thread_ = std::thread([this] { Watch(); });
}

void Loader::Reload(std::vector<ModelConfig> configs, Done done) {
  std::unique_lock lock(mutex_);
  if (stopping_) {
    lock.unlock();
    return done(ShuttingDown());
  }
  if (reloads_.size() == kMostWaitingReloads)
    throw ResourceExhausted("{} requests to reload are waiting already", kMostWaitingReloads);
  reloads_.push_back({std::move(configs), std::move(done)});
  wake_.notify_one();
}

void Loader::Watch() {
  const double config_period = options_.config_file.empty() ? 0 : options_.config_poll_seconds;
  const double folder_period = options_.folder_poll_seconds;
  bool has_been_ready = false;
  // Until the server has started, folders are checked again soon, however long the polling interval is.
  const auto next_look = [&](bool settling) {
    has_been_ready = has_been_ready || context_.catalog.ServesEveryModel();
    const bool sooner = (settling || !has_been_ready) && (folder_period <= 0 || folder_period > kSettleSeconds);
    return After(sooner ? kSettleSeconds : folder_period);
  };
  int64_t next_config = After(config_period), next_folders = next_look(false);
  for (;;) {
    const int64_t wake =
        std::min({next_config, next_folders, After(retired_.empty() ? kLongestSleepSeconds : kRetiredCheckSeconds)});
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, std::chrono::nanoseconds(wake - MonotonicNanos()),
                   [this] { return stopping_ || !reloads_.empty(); });
    if (stopping_) return;
    std::deque<ReloadRequest> reloads = std::exchange(reloads_, {});
    lock.unlock();
    bool due = MonotonicNanos() >= next_folders;
    if (MonotonicNanos() >= next_config) {
      due |= RereadConfig();
      next_config = After(config_period);
    }
    if (due) next_folders = next_look(Sync(configs_));
    for (ReloadRequest& request : reloads) next_folders = next_look(Apply(std::move(request)));
    FreeRetired();
  }
}

bool Loader::Apply(ReloadRequest request) {
  if (stopping_) {
    request.done(ShuttingDown());
    return false;
  }
  LogInfo(fmt::format("a client has set the list of models, which now has {}", request.configs.size()));
  const bool settling = Sync(std::exchange(configs_, std::move(request.configs)));
  std::optional<Error> error;
  if (stopping_) error = ShuttingDown();
  for (const auto& [name, model] : context_.catalog.Snapshot()) {
    if (error || !model.available.empty()) continue;
    error = model.problem.value_or(Error(Code::kUnavailable, "its files are still changing"));
    error->Prepend(fmt::format("model '{}' is listed, but not served", name));
  }
  request.done(error);
  return settling;
}

bool Loader::RereadConfig() {
  try {
    const std::vector<ModelConfig> before = std::exchange(configs_, ReadModelConfigs(options_.config_file));
    config_problem_.clear();
    return configs_ != before;
  } catch (...) {
    const std::string problem = CurrentError().what();
    if (std::exchange(config_problem_, problem) == problem) return false;
    context_.catalog.CountRejectedConfig();
    LogError("the models stay as they are: " + problem);
    return false;
  }
}

bool Loader::Sync(std::span<const ModelConfig> waiting_to_settle) {
  for (auto model = models_.begin(); model != models_.end();) {
    const bool listed = std::ranges::count(configs_, model->first, &ModelConfig::name) > 0;
    if (!listed) model->second.RetireAll();
    model = listed ? std::next(model) : models_.erase(model);
  }
  bool settling = false;
  for (const ModelConfig& config : configs_) {
    if (stopping_) break;
    const bool wait_to_settle = std::ranges::find(waiting_to_settle, config) != waiting_to_settle.end();
    settling |= models_.try_emplace(config.name, context_, config.name).first->second.Sync(config, wait_to_settle);
    FreeRetired();
  }
  return settling;
}

// Retired versions are freed on the loader's thread, so that the last request to use one is not slowed down.
void Loader::FreeRetired() {
  heap_needs_trim_ |= std::erase_if(retired_, [](const auto& servable) { return servable.use_count() == 1; }) > 0;
  // Weights are mappings of their own, but graphs and plans are in malloc's heap.
  if (std::exchange(heap_needs_trim_, false)) malloc_trim(0);
}

}  // namespace plateau::core
