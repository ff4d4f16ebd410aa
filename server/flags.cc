#include "server/flags.h"

#include <CLI/CLI.hpp>

#include <cstdio>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "memory/byte_size.h"
#include "server/models/config.h"

namespace plateau::core {
namespace {

constexpr double kMaxSeconds = 1e9;

// TensorFlow Serving's flags for what Plateau does not have, or always does.
constexpr const char* kFlagsWithoutEffect[] = {"--allow_version_labels_for_unavailable_models",
                                               "--enable_grpc_healthcheck_service",
                                               "--enable_profiler",
                                               "--enable_signature_method_name_check",
                                               "--flush_filesystem_caches",
                                               "--grpc_max_threads",
                                               "--mixed_precision",
                                               "--num_load_threads",
                                               "--num_tflite_interpreters_per_pool",
                                               "--num_tflite_pools",
                                               "--num_unload_threads",
                                               "--per_process_gpu_memory_fraction",
                                               "--prefer_tflite_model",
                                               "--remove_unused_fields_from_bundle_metagraph",
                                               "--rest_api_num_threads",
                                               "--skip_initialize_tpu",
                                               "--tensorflow_inter_op_parallelism",
                                               "--tensorflow_session_config_file",
                                               "--thread_pool_factory_config_file",
                                               "--xla_cpu_compilation_enabled",
                                               "--xla_gpu_compilation_enabled"};

// The flags that become options only together with others.
struct Given {
  std::string tags = "serve";
  std::string monitoring_file, batching_file, platform_file, channel_arguments;
  bool batching = false, alts = false, version = false;
  int session_threads = 0;
};

template <class T>
void AddNumber(CLI::App& app, const std::string& name, T& into, double least, double most, const std::string& help) {
  const auto take = [&into, name, least, most](double number) {
    if (!(number >= least && number <= most) || static_cast<double>(static_cast<T>(number)) != number) {
      throw CLI::ValidationError(name, fmt::format("expected a {}number from {} to {}, got {}",
                                                   std::is_integral_v<T> ? "whole " : "", least, most, number));
    }
    into = static_cast<T>(number);
  };
  app.add_option_function<double>(name, take, fmt::format("{} (default: {})", help, into))->type_name("N");
}

// TensorFlow Serving accepts any number for these flags, so a value out of range is clamped instead of refused.
template <class T>
void AddAnyNumber(CLI::App& app, const std::string& name, T& into, double least, double most, const std::string& help) {
  const auto take = [&into, least, most](double number) {
    into = static_cast<T>(number >= least ? std::min(number, most) : least);
  };
  app.add_option_function<double>(name, take, fmt::format("{} (default: {})", help, into))->type_name("N");
}

void AddSize(CLI::App& app, const std::string& name, size_t& into, const std::string& help) {
  const auto take = [&into, name](const std::string& text) {
    try {
      into = ParseByteSize(text);
      if (into == 0) throw InvalidArgument("expected a size above 0");
    } catch (const Error& error) {
      throw CLI::ValidationError(name, std::string(error.message()));
    }
  };
  app.add_option_function<std::string>(name, take, fmt::format("{} (default: {})", help, BytesToString(into)))
      ->type_name("SIZE");
}

void AddFile(CLI::App& app, const std::string& name, std::string& into, const std::string& help) {
  app.add_option(name, into, help)->type_name("FILE");
}

void AddModelFlags(CLI::App& app, ServerOptions& options, Given& given) {
  LoadOptions& load = options.load;
  app.option_defaults()->group("Models");
  app.add_option(options.as_tensorflow_model_server ? "--model_base_path" : "FOLDER,--model_base_path",
                 load.model_base_path, "Numbered versions, or one SavedModel")
      ->type_name("");
  app.add_option("--model_name", load.model_name, "Its name in requests (default: default)")->type_name("NAME");
  AddFile(app, "--model_config_file", load.config_file, "A ModelServerConfig, in place of those two");
  AddAnyNumber(app, "--model_config_file_poll_wait_seconds", load.config_poll_seconds, 0, kMaxSeconds, "0 is never");
  AddAnyNumber(app, "--file_system_poll_wait_seconds", load.folder_poll_seconds, 0, kMaxSeconds, "0 is never");
  AddAnyNumber(app, "--load_retry_interval_micros", load.retry_interval_micros, 0, 1e6 * kMaxSeconds,
               "For a failed version that has not changed");
  AddAnyNumber(app, "--max_num_load_retries", load.max_retries, -1, INT32_MAX, "-1 is no limit");
  app.add_flag("--enable_model_warmup", load.warm_up, "Replay a version's warm-up requests (default: true)");
  AddAnyNumber(app, "--num_request_iterations_for_warmup", load.warm_up_rounds, 1, INT32_MAX, "For each of them");
  app.add_option("--saved_model_tags", given.tags, "Which meta graph (default: serve)")->type_name("TAG,...");
  AddAnyNumber(app, "--tensorflow_intra_op_parallelism", load.session.max_threads, 0, 1024,
               "Threads in a run; 0 is all");
  AddAnyNumber(app, "--tensorflow_session_parallelism", given.session_threads, 0, 1024, "The same, if that is 0");
  app.add_flag("--enable_batching", given.batching, "Run requests together");
  AddFile(app, "--batching_parameters_file", given.batching_file, "BatchingParameters");
  app.add_flag("--enable_per_model_batching_parameters", load.batching_per_model,
               "Batch only the versions that have a batching_params.pbtxt");
  AddFile(app, "--platform_config_file", given.platform_file, "A PlatformConfigMap, for tags, warm-up and batching");
}

void AddNetworkFlags(CLI::App& app, ServerOptions& options, Given& given) {
  app.option_defaults()->group("Network");
  const std::string host = options.host.empty() ? "every interface" : options.host;
  app.add_option_function<std::string>(
         "--host", [&](const std::string& text) { options.host = text.empty() ? options.host : text; },
         fmt::format("Where to listen; 0.0.0.0 or :: is everywhere (default: {})", host))
      ->type_name("ADDRESS");
  AddNumber(app, "--port", options.grpc.port, 0, 65535, "For gRPC; 0 is off");
  AddFile(app, "--grpc_socket_path", options.grpc.socket_path, "A Unix socket for gRPC");
  app.add_option("--grpc_channel_arguments", given.channel_arguments, "Such as grpc.max_connection_age_ms=2000")
      ->type_name("KEY=VALUE,...");
  app.add_flag("--enable_serialization_as_tensor_content", options.grpc.tensor_content, "For Predict's results");
  app.add_flag("--allow_remote_config_reload", options.grpc.allows_remote_reload,
               "Let any client change the list of models");
  AddNumber(app, "--rest_api_port", options.rest.port, 0, 65535, "For REST, probes and metrics; 0 is off");
  app.add_flag("--rest_api_enable_cors_support", options.rest.cors, "Let pages of any origin ask");
  AddFile(app, "--monitoring_config_file", given.monitoring_file, "Names another route for the metrics");
  AddFile(app, "--ssl_config_file", options.ssl_config_file, "An SSLConfig, for gRPC");
  app.add_flag("--rest_api_enable_tls", options.rest.tls, "Use it for REST too");
  app.add_flag("--use_alts_credentials", given.alts)->group("");
}

void AddLimitFlags(CLI::App& app, Limits& limits) {
  app.option_defaults()->group("Limits");
  AddNumber(app, "--workers", limits.workers, 0, 1024, "Requests that run at once; 0 is one for each CPU");
  AddNumber(app, "--max_queue_length", limits.queue_length, 0, 1e6, "Requests to one model that wait");
  AddNumber(app, "--max_connections", limits.connections, 1, 1e6, "On each port");
  AddSize(app, "--max_body_size", limits.body_bytes, "Of one request");
  AddSize(app, "--max_request_memory", limits.request_memory, "All bodies, inputs and unsent replies");
  AddAnyNumber(app, "--rest_api_timeout_in_ms", limits.rest_timeout_ms, 0, 1e3 * kMaxSeconds,
               "To wait and run; 0 is none");
  AddNumber(app, "--run_timeout_seconds", limits.run_seconds, 0, kMaxSeconds,
            "For a request without a deadline; 0 is none");
  AddNumber(app, "--client_timeout_seconds", limits.client_seconds, 0.1, kMaxSeconds, "To send, or to take a reply");
  AddNumber(app, "--idle_timeout_seconds", limits.idle_seconds, 0.1, kMaxSeconds, "Between a connection's requests");
  AddNumber(app, "--drain_timeout_seconds", limits.drain_seconds, 0, kMaxSeconds, "After SIGTERM");
}

// TensorFlow Serving does not limit its queue, connections or bodies, so these limits are high enough that the memory
// limit is reached first.
void TakeTheOriginalsDefaults(ServerOptions& options) {
  options.as_tensorflow_model_server = true;
  options.host.clear();
  options.rest.port = 0;
  options.load.max_retries = 5;
  options.limits.queue_length = options.limits.connections = 16384;
  options.limits.body_bytes = options.limits.request_memory;
}

// Returns the arguments in reverse order, as CLI11 expects. An empty `--name=` is handled here, because CLI11 would
// take the next argument as its value.
std::vector<std::string> ListArguments(const CLI::App& app, std::span<char* const> arguments) {
  std::vector<std::string> list;
  for (const std::string_view argument : arguments) {
    const bool is_empty = argument.starts_with("--") && argument.find('=') == argument.size() - 1;
    const CLI::Option* option =
        is_empty ? app.get_option_no_throw(std::string(argument, 0, argument.size() - 1)) : nullptr;
    if (option == nullptr) {
      list.emplace_back(argument);
    } else if (option->get_expected_min() > 0 && option->get_type_name() != "N" && option->get_type_name() != "SIZE") {
      list.insert(list.end(), {std::string(argument, 0, argument.size() - 1), ""});
    }
  }
  std::ranges::reverse(list);
  return list;
}

std::map<std::string, std::string> ParseChannelArguments(std::string_view text) {
  std::map<std::string, std::string> arguments;
  for (const std::string_view pair : SplitText(text, ',')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos)
      throw CLI::ValidationError("--grpc_channel_arguments", fmt::format("expected KEY=VALUE, got '{}'", pair));
    arguments[std::string(pair.substr(0, equals))] = pair.substr(equals + 1);
  }
  return arguments;
}

void CheckTogether(const Given& given, ServerOptions& options) {
  if (options.load.model_base_path.empty() && options.load.config_file.empty())
    throw CLI::RequiredError("--model_base_path or --model_config_file");
  if (given.alts) throw CLI::ValidationError("--use_alts_credentials", "Plateau has no ALTS; use --ssl_config_file");
  if (options.rest.tls && options.ssl_config_file.empty())
    throw CLI::RequiresError("--rest_api_enable_tls", "--ssl_config_file");
  if (options.grpc.port != options.rest.port) return;
  if (options.grpc.port == 0) {
    if (options.grpc.socket_path.empty()) throw CLI::ValidationError("--port and --rest_api_port", "both are off");
  } else if (options.as_tensorflow_model_server) {
    LogError("--port and --rest_api_port are the same, so REST is off");
    options.rest.port = 0;
  } else {
    throw CLI::ValidationError("--port and --rest_api_port", "must differ");
  }
}

void Combine(const Given& given, ServerOptions& options) {
  LoadOptions& load = options.load;
  load.tags.clear();
  for (const std::string_view tag : SplitText(given.tags, ',')) {
    if (!tag.empty()) load.tags.emplace_back(tag);
  }
  // In TensorFlow Serving, an empty list of tags means "serve".
  if (load.tags.empty() && options.as_tensorflow_model_server) load.tags = {"serve"};
  if (load.session.max_threads == 0) load.session.max_threads = given.session_threads;
  if (!given.monitoring_file.empty()) options.rest.metrics_route = ReadMetricsRoute(given.monitoring_file);
  if (!given.platform_file.empty()) {
    ReadPlatformConfig(given.platform_file, load);
  } else if (given.batching) {
    load.batching = given.batching_file.empty() ? BatchingOptions() : ReadBatchingOptions(given.batching_file);
  } else if (!given.batching_file.empty()) {
    LogWarning("--batching_parameters_file has no effect without --enable_batching");
  }
}

}  // namespace

std::optional<ExitStatus> ReadFlags(std::span<char* const> arguments, ServerOptions& options) {
  const bool is_original = std::string_view(arguments[0]).ends_with("tensorflow_model_server");
  if (is_original) TakeTheOriginalsDefaults(options);
  const std::string name = is_original ? "tensorflow_model_server" : "plateau serve";
  CLI::App app("Serves models over TensorFlow Serving's REST and gRPC APIs.", name);
  app.get_formatter()->column_width(46);
  app.footer(fmt::format("Example:\n  {} --model_name=ranker --model_base_path=examples/ranker/model", name));
  app.allow_extras(is_original);
  // A container's arguments come after its entry point's, and must be able to override them.
  app.option_defaults()->take_last();
  Given given;
  app.add_flag("--version", given.version, "Print the version");
  AddModelFlags(app, options, given);
  AddNetworkFlags(app, options, given);
  AddLimitFlags(app, options.limits);
  for (const char* flag : kFlagsWithoutEffect) app.add_option(flag)->expected(0, 1)->group("");
  try {
    app.parse(ListArguments(app, arguments.subspan(1)));
    if (given.version) {
      std::puts(is_original ? "TensorFlow ModelServer: 2.19.1+plateau-" PLATEAU_VERSION
                              "\nTensorFlow Library: 2.19.1+plateau-" PLATEAU_VERSION
                            : "plateau " PLATEAU_VERSION);
      return ExitStatus::kOk;
    }
    CheckTogether(given, options);
    options.grpc.channel_arguments = ParseChannelArguments(given.channel_arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitStatus>(app.exit(error));
    std::fprintf(stderr, "plateau: usage: %s\nSee `%s --help`.\n", error.what(), name.c_str());
    return ExitStatus::kUsage;
  }
  for (const char* flag : kFlagsWithoutEffect) {
    if (app.count(flag) > 0) LogWarning(fmt::format("{} has no effect", flag));
  }
  for (const std::string& unknown : app.remaining()) LogWarning(fmt::format("unknown argument: {}", unknown));
  Combine(given, options);
  return std::nullopt;
}

}  // namespace plateau::core
