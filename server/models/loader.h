// The thread that watches the config file and the models' folders, loads versions, and frees the old ones.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "server/models/model_versions.h"

namespace plateau::core {

class Loader {
 public:
  // Runs a new version before any request can reach it. If it throws, the version is not served.
  using WarmUp = std::function<void(const Servable&, const std::string& path, int rounds, const RunOptions&)>;

  // Loads what there is now. Throws if the configuration is bad, but not if a model is.
  Loader(const LoadOptions& options, Catalog& catalog, WarmUp warm_up);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  void StartWatching();
  // Cancels a load in progress, and fails the requests to reload, now and from now on. What is loaded stays.
  void Stop();

  // Has the watching thread serve these models in place of the present ones, and then call `done`: with an error if
  // one of them has no version to serve. Safe on any thread. Throws if many such requests wait already.
  using Done = std::function<void(const std::optional<Error>&)>;
  void Reload(std::vector<ModelConfig> configs, Done done);

 private:
  struct ReloadRequest {
    std::vector<ModelConfig> configs;
    Done done;
  };

  void Watch();
  // Returns whether a folder has yet to settle.
  bool Apply(ReloadRequest request);
  // Returns whether the list of models changed. A bad file changes nothing.
  bool RereadConfig();
  // Returns whether a folder is still changing. Models that are not in `waiting_to_settle` are loaded without that
  // wait.
  bool Sync(std::span<const ModelConfig> waiting_to_settle);
  void FreeRetired();

  const LoadOptions& options_;
  std::vector<ModelConfig> configs_;
  std::string config_problem_;  // Logged when it changes.
  Servables retired_;
  bool heap_needs_trim_ = false;
  const ModelVersions::Context context_;
  std::map<std::string, ModelVersions> models_;

  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<ReloadRequest> reloads_;
  std::thread thread_;
};

}  // namespace plateau::core
