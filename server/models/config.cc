#include "server/models/config.h"

#include <algorithm>
#include <functional>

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
  config.asks_for_logging = proto.has_logging_config();
  CheckModelConfig(config);
  return config;
}

std::vector<ModelConfig> ModelsOf(const api::ModelServerConfig& proto) {
  // A file that is being rewritten is empty for a moment, and that must not unload every model.
  if (!proto.has_model_config_list()) throw InvalidArgument("expected a model_config_list");
  std::vector<ModelConfig> configs;
  std::set<std::string_view> names;
  for (const api::ModelConfig& model : proto.model_config_list().config()) {
    if (!names.insert(model.name()).second) throw InvalidArgument("model {} is listed twice", Excerpt(model.name()));
    configs.push_back(ModelOf(model));
  }
  return configs;
}

BatchingOptions BatchingOf(const api::BatchingParameters& proto) {
  constexpr int64_t kMostMicros = int64_t{1} << 40;
  BatchingOptions options{.timeout_micros = std::min(proto.batch_timeout_micros().value(), kMostMicros),
                          .allowed_rows = {proto.allowed_batch_sizes().begin(), proto.allowed_batch_sizes().end()},
                          .pads_inputs = proto.pad_variable_length_inputs()};
  if (proto.has_max_batch_size()) options.max_rows = proto.max_batch_size().value();
  if (options.timeout_micros < 0) throw InvalidArgument("batch_timeout_micros must not be negative");
  const int64_t input_limit = options.max_rows;
  if (proto.enable_large_batch_splitting().value() && proto.has_max_execution_batch_size())
    options.max_rows = std::min(input_limit, proto.max_execution_batch_size().value());
  if (options.max_rows <= 0) throw InvalidArgument("max_batch_size and max_execution_batch_size must be above 0");
  const std::vector<int64_t>& allowed = options.allowed_rows;
  if (allowed.empty()) return options;
  if (allowed[0] <= 0 || std::ranges::adjacent_find(allowed, std::greater_equal()) != allowed.end())
    throw InvalidArgument("allowed_batch_sizes must be above 0, and rise");
  if (allowed.back() != input_limit && allowed.back() != options.max_rows)
    throw InvalidArgument("the last of allowed_batch_sizes is {}, but max_batch_size is {}", allowed.back(),
                          input_limit);
  return options;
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
  ReadTextProto(path, file, [&] { configs = ModelsOf(file); });
  return configs;
}

std::vector<ModelConfig> ParseReloadRequest(std::string_view bytes) {
  constexpr size_t kMaxBytes = 1 << 20;
  if (bytes.size() > kMaxBytes) throw InvalidArgument("a request to reload may have at most 1 MiB");
  api::ReloadConfigRequest request;
  if (!request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw InvalidArgument("this is not a ReloadConfigRequest");
  return ModelsOf(request.config());
}

std::string ReadMetricsRoute(const std::string& path) {
  api::MonitoringConfig file;
  ReadTextProto(path, file, [] {});
  return file.prometheus_config().path();
}

SslConfig ReadSslConfig(const std::string& path) {
  api::SSLConfig file;
  ReadTextProto(path, file, [] {});
  return {file.server_key(), file.server_cert(), file.custom_ca(), file.client_verify()};
}

BatchingOptions ReadBatchingOptions(const std::string& path) {
  BatchingOptions options;
  api::BatchingParameters file;
  ReadTextProto(path, file, [&] { options = BatchingOf(file); });
  return options;
}

void ReadPlatformConfig(const std::string& path, LoadOptions& options) {
  api::PlatformConfigMap file;
  const auto use = [&] {
    const auto platform = std::ranges::find(file.platform_configs(), "tensorflow", &api::PlatformConfigMap::Entry::key);
    api::SavedModelBundleSourceAdapterConfig adapter;
    if (platform == file.platform_configs().end() || !platform->value().source_adapter_config().UnpackTo(&adapter))
      throw InvalidArgument("expected a SavedModelBundleSourceAdapterConfig for the platform 'tensorflow'");
    const api::SessionBundleConfig& config = adapter.legacy_config();
    options.tags.assign(config.saved_model_tags().begin(), config.saved_model_tags().end());
    if (options.tags.empty()) options.tags = {"serve"};
    options.warm_up = config.enable_model_warmup();
    options.warm_up_rounds = std::max(1, config.model_warmup_options().num_request_iterations().value());
    options.batching_per_model = config.enable_per_model_batching_params();
    if (config.has_batching_parameters()) options.batching = BatchingOf(config.batching_parameters());
  };
  ReadTextProto(path, file, use, UnknownFields::kSkip);
}

}  // namespace plateau::core
