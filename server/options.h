// What the command line says. docs/serving.md explains each flag.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "session/options.h"

namespace plateau::core {

struct BatchingOptions {
  int64_t max_rows = 1000;
  int64_t timeout_micros = 0;
  std::vector<int64_t> allowed_rows;  // In rising order. Empty allows any number.
  bool pads_inputs = false;
};

struct LoadOptions {
  // One model, or else a file that lists them.
  std::string model_name = "default";
  std::string model_base_path;
  std::string config_file;

  // 0 means that it is read only at the start.
  double config_poll_seconds = 0;
  double folder_poll_seconds = 1;
  // For a version that failed and has not changed since. A negative count is no limit.
  int64_t retry_interval_micros = 60'000'000;
  int64_t max_retries = -1;

  bool warm_up = true;
  int warm_up_rounds = 1;
  std::optional<BatchingOptions> batching;
  bool batching_per_model = false;
  std::vector<std::string> tags = {"serve"};
  SessionOptions session;
};

struct Limits {
  int workers = 0;            // 0 is one for each CPU.
  size_t queue_length = 256;  // For each model.
  size_t connections = 1024;  // For each port.
  size_t body_bytes = size_t{64} << 20;
  size_t request_memory = size_t{1} << 30;  // Bodies, inputs and unsent replies, together.
  int64_t rest_timeout_ms = 30'000;         // 0 is none.
  double run_seconds = 300;                 // For a request without a deadline. 0 is none.
  double client_seconds = 30;               // To send a request, or to take a reply.
  double idle_seconds = 300;
  double drain_seconds = 25;
};

struct GrpcOptions {
  int port = 8500;  // 0 is off.
  std::string socket_path;
  std::map<std::string, std::string> channel_arguments;
  bool tensor_content = false;
  bool allows_remote_reload = false;
};

struct RestOptions {
  int port = 8501;            // 0 is off.
  std::string metrics_route;  // Besides the usual ones.
  bool cors = false;
  bool tls = false;
};

struct ServerOptions {
  bool as_tensorflow_model_server = false;
  std::string host = "127.0.0.1";  // Empty is every interface.
  std::string ssl_config_file;
  GrpcOptions grpc;
  RestOptions rest;
  LoadOptions load;
  Limits limits;
};

constexpr int64_t SecondsToNanos(double seconds) { return static_cast<int64_t>(seconds * 1e9); }

}  // namespace plateau::core
