#include "server/models/config.h"

#include <algorithm>

#include "base/error.h"
#include "base/local_path.h"
#include "io/text.h"
#include "server/models/text_proto.h"
#include "server/proto/config.pb.h"

namespace plateau::core {
namespace {

namespace api = tensorflow::serving;

VersionPolicy PolicyOf(const api::ServableVersionPolicy& proto) {
  if (proto.has_latest() + proto.has_all() + proto.has_specific() > 1) {
    throw InvalidArgument("a policy is just one of 'latest', 'all' and 'specific'");
  }
  if (proto.has_all()) return {.count = SIZE_MAX};
  if (!proto.has_specific()) return {.count = static_cast<size_t>(std::max<int64_t>(1, proto.latest().num_versions()))};
  const auto& versions = proto.specific().versions();
  if (versions.empty()) throw InvalidArgument("the policy 'specific' lists no versions");
  return {.count = SIZE_MAX, .only = std::set(versions.begin(), versions.end())};
}

ModelConfig ModelOf(const api::ModelConfig& proto) {
  ModelConfig config{proto.name(), proto.base_path()};
  if (!proto.model_version_policy().empty()) config.policy = PolicyOf(*proto.model_version_policy().rbegin());
  for (const auto& label : proto.version_labels()) config.labels[label.key()] = label.value();
  if (const std::string& platform = proto.model_platform(); !platform.empty() && platform != "tensorflow") {
    throw InvalidArgument("model {}: expected the platform 'tensorflow', got {}", Excerpt(config.name),
                          Excerpt(platform));
  }
  CheckModelConfig(config);
  return config;
}

}  // namespace

void CheckModelConfig(const ModelConfig& config) {
  if (config.name.empty()) throw InvalidArgument("a model has no name");
  const std::string name = Excerpt(config.name);
  if (Visible(config.name) != config.name) throw InvalidArgument("model {}: its name is not printable text", name);
  if (config.base_path.empty()) throw InvalidArgument("model {} has no base_path", name);
  if (WithoutFileScheme(config.base_path).find("://") != std::string::npos) {
    throw InvalidArgument("model {}: {} is not a local folder; mount or copy it", name, Excerpt(config.base_path));
  }
}

std::vector<ModelConfig> ReadModelConfigs(const std::string& path) {
  std::vector<ModelConfig> configs;
  api::ModelServerConfig file;
  ReadTextProto(path, file, [&] {
    // A file that is being rewritten is empty for a moment, and that must not unload every model.
    if (!file.has_model_config_list()) throw InvalidArgument("expected a model_config_list");
    for (const api::ModelConfig& model : file.model_config_list().config()) {
      if (std::ranges::count(configs, model.name(), &ModelConfig::name) > 0) {
        throw InvalidArgument("model {} is listed twice", Excerpt(model.name()));
      }
      configs.push_back(ModelOf(model));
    }
  });
  return configs;
}

std::string ReadMetricsRoute(const std::string& path) {
  api::MonitoringConfig file;
  ReadTextProto(path, file, [] {});
  return file.prometheus_config().path();
}

}  // namespace plateau::core
