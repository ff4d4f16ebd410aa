// TensorFlow Serving's configuration files, which are protobuf text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/options.h"

namespace plateau::core {

using VersionLabels = std::map<std::string, int64_t, std::less<>>;

// The newest `count` versions that load, of those that it admits.
struct VersionPolicy {
  bool Admits(int64_t version) const { return !only || only->contains(version); }
  bool operator==(const VersionPolicy&) const = default;

  size_t count = 1;
  std::optional<std::set<int64_t>> only;
};

struct ModelConfig {
  bool operator==(const ModelConfig&) const = default;

  std::string name;
  std::string base_path;
  VersionPolicy policy;
  VersionLabels labels;
  bool asks_for_logging = false;
};

// In PEM.
struct SslConfig {
  bool operator==(const SslConfig&) const = default;

  std::string key;
  std::string certificates;
  std::string authorities;
  bool verifies_clients = false;
};

// Throws INVALID_ARGUMENT if the model cannot be served as it is described.
void CheckModelConfig(const ModelConfig& config);

// Reads a ModelServerConfig. Errors name the path.
std::vector<ModelConfig> ReadModelConfigs(const std::string& path);
// The same from a serialised ReloadConfigRequest.
std::vector<ModelConfig> ParseReloadRequest(std::string_view bytes);

// The route of the metrics in a MonitoringConfig, or an empty string.
std::string ReadMetricsRoute(const std::string& path);

SslConfig ReadSslConfig(const std::string& path);
BatchingOptions ReadBatchingOptions(const std::string& path);
// Takes the tags, the warm-up and the batching from a PlatformConfigMap.
void ReadPlatformConfig(const std::string& path, LoadOptions& options);

}  // namespace plateau::core
