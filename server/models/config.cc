#include "server/models/config.h"

#include <algorithm>

#include "base/callback.h"
#include "base/local_path.h"
#include "format/file.h"
#include "format/proto_reader.h"
#include "format/text_format.h"
#include "io/text.h"

namespace plateau::core {
namespace {

using enum FieldKind;

constexpr size_t kMaxFileBytes = 16 << 20;

enum ListField : uint32_t { kList = 1, kModel = 1 };
enum ModelField : uint32_t { kName = 1, kBasePath = 2, kPlatform = 4, kPolicy = 7, kLabel = 8 };
enum PolicyField : uint32_t { kLatest = 100, kAll = 101, kSpecific = 102, kCount = 1, kVersion = 1 };
enum LabelField : uint32_t { kLabelName = 1, kLabelVersion = 2 };
enum MonitoringField : uint32_t { kPrometheus = 1, kRoute = 2 };

// clang-format off
constexpr FieldSchema kServerFields[] = {{"model_config_list", kList, kMessage, "ModelConfigList"}};
constexpr FieldSchema kListFields[] = {{"config", kModel, kMessage, "ModelConfig"}};
constexpr FieldSchema kModelFields[] = {
    {"name", kName, kBytes}, {"base_path", kBasePath, kBytes}, {"model_platform", kPlatform, kBytes},
    {"model_version_policy", kPolicy, kMessage, "ServableVersionPolicy"}, {"version_labels", kLabel, kMessage, "Label"},
    {"model_type", 3, kIgnored}, {"logging_config", 6, kIgnored}};
constexpr FieldSchema kPolicyFields[] = {
    {"latest", kLatest, kMessage, "Latest"}, {"all", kAll, kMessage, "All"},
    {"specific", kSpecific, kMessage, "Specific"}};
constexpr FieldSchema kLatestFields[] = {{"num_versions", kCount, kInteger}};
constexpr FieldSchema kSpecificFields[] = {{"versions", kVersion, kInteger}};
constexpr FieldSchema kLabelFields[] = {{"key", kLabelName, kBytes}, {"value", kLabelVersion, kInteger}};
constexpr FieldSchema kMonitoringFields[] = {{"prometheus_config", kPrometheus, kMessage, "PrometheusConfig"}};
constexpr FieldSchema kPrometheusFields[] = {{"enable", 1, kIgnored}, {"path", kRoute, kBytes}};
// clang-format on

constexpr MessageSchema kServerConfig[] = {
    {"ModelServerConfig", kServerFields, MessageSchema::kRefused},
    {"ModelConfigList", kListFields, MessageSchema::kRefused},
    {"ModelConfig", kModelFields, MessageSchema::kRefused},
    {"ServableVersionPolicy", kPolicyFields, MessageSchema::kRefused},
    {"Latest", kLatestFields, MessageSchema::kRefused},
    {"All", {}, MessageSchema::kRefused},
    {"Specific", kSpecificFields, MessageSchema::kRefused},
    {"Label", kLabelFields, MessageSchema::kRefused},
};
constexpr MessageSchema kMonitoringConfig[] = {
    {"MonitoringConfig", kMonitoringFields, MessageSchema::kRefused},
    {"PrometheusConfig", kPrometheusFields, MessageSchema::kRefused},
};

void ReadTextProto(const std::string& path, std::span<const MessageSchema> messages,
                   Callback<void(std::string_view proto)> parse) {
  const File file(path);
  try {
    if (file.size() > kMaxFileBytes) throw InvalidArgument("this is too large to be a {}", messages[0].name);
    const Account account{Budget::Process(), Use::kGraph};
    parse(TextToBinary(messages, file.Head(file.size()), account));
  } catch (Error& error) {
    error.Prepend(path);
    throw;
  }
}

VersionPolicy ParsePolicy(std::string_view proto) {
  ProtoReader choice(proto);
  if (!choice.Next()) return {};
  VersionPolicy policy{.count = SIZE_MAX};
  if (choice.number() == kLatest) policy.count = std::max<int64_t>(1, FindInt(choice.Bytes(), kCount));
  if (choice.number() == kSpecific) {
    policy.only.emplace();
    for (ProtoReader version(choice.Bytes()); version.Next(kVersion);) policy.only->insert(version.Int());
    if (policy.only->empty()) throw InvalidArgument("the policy 'specific' lists no versions");
  }
  if (choice.Next()) throw InvalidArgument("a policy is just one of 'latest', 'all' and 'specific'");
  return policy;
}

ModelConfig ParseModel(std::string_view proto) {
  ModelConfig config{std::string(FindBytes(proto, kName)), std::string(FindBytes(proto, kBasePath)),
                     ParsePolicy(FindBytes(proto, kPolicy))};
  for (ProtoReader label(proto); label.Next(kLabel);) {
    config.labels[std::string(FindBytes(label.Bytes(), kLabelName))] = FindInt(label.Bytes(), kLabelVersion);
  }
  if (const std::string_view platform = FindBytes(proto, kPlatform); !platform.empty() && platform != "tensorflow") {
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
  ReadTextProto(path, kServerConfig, [&](std::string_view proto) {
    // A file that is being rewritten is empty for a moment, and that must not unload every model.
    if (proto.empty()) throw InvalidArgument("expected a model_config_list");
    for (ProtoReader list(proto); list.Next(kList);) {
      for (ProtoReader model(list.Bytes()); model.Next(kModel);) {
        ModelConfig config = ParseModel(model.Bytes());
        if (std::ranges::count(configs, config.name, &ModelConfig::name) > 0) {
          throw InvalidArgument("model {} is listed twice", Excerpt(config.name));
        }
        configs.push_back(std::move(config));
      }
    }
  });
  return configs;
}

std::string ReadMetricsRoute(const std::string& path) {
  std::string route;
  ReadTextProto(path, kMonitoringConfig,
                [&](std::string_view proto) { route = FindBytes(FindBytes(proto, kPrometheus), kRoute); });
  return route;
}

}  // namespace plateau::core
