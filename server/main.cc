// The command line of `plateau serve`, with the names that tensorflow_model_server gives its flags.
#include <CLI/CLI.hpp>

#include <cstdio>

#include "base/error.h"
#include "base/log.h"
#include "io/exit_status.h"
#include "memory/byte_size.h"
#include "server/serve.h"

namespace plateau::core {
namespace {

constexpr double kMaxSeconds = 1e7;

// TensorFlow Serving's flags that tune what Plateau does not have. Any other that is unknown, such as
// --ssl_config_file, is refused: to go on without it could be unsafe.
constexpr const char* kFlagsWithoutEffect[] = {"--allow_version_labels_for_unavailable_models",
                                               "--batching_parameters_file",
                                               "--enable_batching",
                                               "--enable_grpc_healthcheck_service",
                                               "--enable_profiler",
                                               "--flush_filesystem_caches",
                                               "--grpc_max_threads",
                                               "--num_load_threads",
                                               "--num_unload_threads",
                                               "--per_process_gpu_memory_fraction",
                                               "--rest_api_num_threads",
                                               "--tensorflow_inter_op_parallelism",
                                               "--tensorflow_session_parallelism"};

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

void AddModelFlags(CLI::App& app, LoadOptions& load) {
  app.option_defaults()->group("Models");
  app.add_option("FOLDER,--model_base_path", load.model_base_path, "Numbered versions, or one SavedModel")
      ->type_name("");
  app.add_option("--model_name", load.model_name, "Its name in requests (default: default)")->type_name("NAME");
  app.add_option("--model_config_file", load.config_file, "A ModelServerConfig, in place of those two")
      ->type_name("FILE");
  AddNumber(app, "--model_config_file_poll_wait_seconds", load.config_poll_seconds, 0, kMaxSeconds, "0 is never");
  AddNumber(app, "--file_system_poll_wait_seconds", load.folder_poll_seconds, -1, kMaxSeconds, "0 is never");
  AddNumber(app, "--load_retry_interval_micros", load.retry_interval_micros, 0, 1e6 * kMaxSeconds,
            "For a failed version that has not changed");
  AddNumber(app, "--max_num_load_retries", load.max_retries, -1, INT32_MAX, "-1 is no limit");
  app.add_flag("--enable_model_warmup", load.warm_up, "Replay a version's warm-up requests (default: true)");
  app.add_option("--saved_model_tags", load.tags, "Which meta graph (default: serve)")
      ->type_name("TAG,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all();
  AddNumber(app, "--tensorflow_intra_op_parallelism", load.session.max_threads, 0, 1024, "Threads in a run; 0 is all");
}

void AddNetworkFlags(CLI::App& app, ServerOptions& options) {
  app.option_defaults()->group("Network");
  app.add_option("--host", options.host, "Where to listen; 0.0.0.0 is everywhere (default: 127.0.0.1)")
      ->type_name("ADDRESS");
  AddNumber(app, "--port", options.grpc_port, 0, 65535, "For gRPC; 0 is off");
  AddNumber(app, "--rest_api_port", options.rest_port, 0, 65535, "For REST, probes and metrics; 0 is off");
  app.add_option("--monitoring_config_file", options.monitoring_config_file, "Names another route for the metrics")
      ->type_name("FILE");
}

void AddLimitFlags(CLI::App& app, Limits& limits) {
  app.option_defaults()->group("Limits");
  AddNumber(app, "--workers", limits.workers, 0, 1024, "Requests that run at once; 0 is one for each CPU");
  AddNumber(app, "--max_queue_length", limits.queue_length, 0, 1e6, "Requests that wait for a worker");
  AddNumber(app, "--max_connections", limits.connections, 1, 1e6, "On each port");
  AddSize(app, "--max_body_size", limits.body_bytes, "Of one request");
  AddSize(app, "--max_request_memory", limits.request_memory, "All bodies, inputs and unsent replies");
  AddNumber(app, "--rest_api_timeout_in_ms", limits.rest_timeout_ms, 0, 1e3 * kMaxSeconds,
            "To wait and run; 0 is none");
  AddNumber(app, "--client_timeout_seconds", limits.client_seconds, 0.1, kMaxSeconds, "To send, or to take a reply");
  AddNumber(app, "--idle_timeout_seconds", limits.idle_seconds, 0.1, kMaxSeconds, "Between a connection's requests");
  AddNumber(app, "--drain_timeout_seconds", limits.drain_seconds, 0, kMaxSeconds, "After SIGTERM");
}

void CheckTogether(const ServerOptions& options) {
  if (options.load.model_base_path.empty() && options.load.config_file.empty()) {
    throw CLI::RequiredError("--model_base_path or --model_config_file");
  }
  if (options.grpc_port == options.rest_port) {
    throw CLI::ValidationError("--port and --rest_api_port", options.grpc_port == 0 ? "both are off" : "must differ");
  }
}

ExitStatus Run(int argc, char** argv) {
  ServerOptions options;
  CLI::App app("Serves models over TensorFlow Serving's REST and gRPC APIs.", "plateau serve");
  app.set_version_flag("--version", "plateau " PLATEAU_VERSION);
  app.get_formatter()->column_width(46);
  app.footer("Example:\n  plateau serve --model_name=ranker --model_base_path=examples/ranker/model");
  // A container's arguments come after its entry point's, and must be able to override them.
  app.option_defaults()->take_last();
  AddModelFlags(app, options.load);
  AddNetworkFlags(app, options);
  AddLimitFlags(app, options.limits);
  for (const char* name : kFlagsWithoutEffect) app.add_option(name)->expected(0, 1)->group("");
  try {
    app.parse(argc, argv);
    CheckTogether(options);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitStatus>(app.exit(error));
    std::fprintf(stderr, "plateau: usage: %s\nSee `plateau serve --help`.\n", error.what());
    return ExitStatus::kUsage;
  }
  for (const char* name : kFlagsWithoutEffect) {
    if (app.count(name) > 0) LogWarning(fmt::format("{} has no effect", name));
  }
  Serve(options);
  return ExitStatus::kOk;
}

}  // namespace
}  // namespace plateau::core

int main(int argc, char** argv) {
  try {
    return static_cast<int>(plateau::core::Run(argc, argv));
  } catch (...) {
    std::fprintf(stderr, "plateau: %s\n", plateau::core::CurrentError().what());
    return static_cast<int>(plateau::core::ExitStatus::kError);
  }
}
