// Keeps one model's entry in the catalog in step with its folders. For the loader's thread alone.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/models/asset_sizes.h"
#include "server/models/catalog.h"
#include "server/models/version_folders.h"
#include "server/options.h"

namespace plateau::core {

using Servables = std::vector<std::shared_ptr<const Servable>>;

// Gives a version that is ready for requests, or throws.
using LoadServable =
    std::function<std::shared_ptr<const Servable>(const std::string& name, int64_t version, const std::string& path)>;

class ModelVersions {
 public:
  struct Context {
    const LoadOptions& options;
    Catalog& catalog;
    LoadServable load;
    Servables& retired;  // Takes the versions that have left the catalog, and that requests may still hold.
  };

  ModelVersions(const Context& context, std::string name) : context_(context), name_(std::move(name)) {}

  // Loads what the policy wants, and only then lets go of the rest. With `wait_to_settle`, a folder is loaded once two
  // calls have seen the same files in it. Returns whether any folder waits for that.
  bool Sync(const ModelConfig& config, bool wait_to_settle);
  void RetireAll();

 private:
  struct Version {
    std::shared_ptr<const Servable> servable;
    AssetSizes assets;                  // As the servable read them.
    std::optional<VersionState> state;  // Not set before the first try.
    std::optional<Error> error;
    // The folder's stamp when it was last seen, last loaded, and last failed to load.
    std::optional<uint64_t> seen, loaded, failed;
    int64_t retries = 0;
    int64_t retry_at_ns = 0;
    LoadHistory history;
  };

  VersionFolders ListFolders(const ModelConfig& config);
  // Those that the policy names and that are not loaded, whether or not they have a folder yet.
  size_t CountLateVersions(const VersionPolicy& policy) const;
  // Returns whether the folder has yet to settle.
  bool Refresh(int64_t number, const std::string& path, bool wait_to_settle);
  void Load(int64_t number, const std::string& path, uint64_t stamp);
  void MoveLabels(const VersionLabels& wanted, std::set<int64_t>& kept);
  void Retire(int64_t number);
  void ForgetOldVersions(const std::set<int64_t>& candidates);
  void Publish(bool has_given_up = false) const;

  const Context& context_;
  const std::string name_;
  std::map<int64_t, Version, std::greater<>> versions_;
  VersionLabels labels_;
  std::string folder_problem_;  // Logged when it changes.
  bool asked_for_logging_ = false;
  int64_t loads_ = 0;
  int64_t failed_loads_ = 0;
};

}  // namespace plateau::core
