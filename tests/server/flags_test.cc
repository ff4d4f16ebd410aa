#include "base/error.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

// With the ports and the model's name and path, and --version, these are all 48 flags of tensorflow_model_server.
const Words kSwitches = {"allow_version_labels_for_unavailable_models",
                         "enable_batching",
                         "enable_grpc_healthcheck_service",
                         "enable_model_warmup",
                         "enable_per_model_batching_parameters",
                         "enable_profiler",
                         "enable_serialization_as_tensor_content",
                         "enable_signature_method_name_check",
                         "flush_filesystem_caches",
                         "prefer_tflite_model",
                         "remove_unused_fields_from_bundle_metagraph",
                         "rest_api_enable_cors_support",
                         "skip_initialize_tpu",
                         "xla_cpu_compilation_enabled",
                         "xla_gpu_compilation_enabled"};
const Words kNumbers = {"file_system_poll_wait_seconds",
                        "grpc_max_threads",
                        "load_retry_interval_micros",
                        "max_num_load_retries",
                        "model_config_file_poll_wait_seconds",
                        "num_load_threads",
                        "num_request_iterations_for_warmup",
                        "num_tflite_interpreters_per_pool",
                        "num_tflite_pools",
                        "num_unload_threads",
                        "per_process_gpu_memory_fraction",
                        "rest_api_num_threads",
                        "rest_api_timeout_in_ms",
                        "tensorflow_inter_op_parallelism",
                        "tensorflow_intra_op_parallelism",
                        "tensorflow_session_parallelism"};
const std::pair<const char*, const char*> kOthers[] = {
    {"batching_parameters_file", "batching"},
    {"grpc_channel_arguments", "grpc.max_connection_age_ms=600000,grpc.primary_user_agent=test"},
    {"grpc_socket_path", "socket"},
    {"mixed_precision", "bfloat16"},
    {"model_config_file", "config"},
    {"monitoring_config_file", "monitoring"},
    {"platform_config_file", "platform"},
    {"saved_model_tags", "serve"},
    {"ssl_config_file", "ssl"},
    {"tensorflow_session_config_file", "session"},
    {"thread_pool_factory_config_file", "pools"},
    {"use_alts_credentials", "false"}};

Words With(const Words& names, std::string_view ending) {
  Words flags;
  for (const std::string& name : names) flags.push_back(fmt::format("--{}{}", name, ending));
  return flags;
}

class Flags : public ServerFixture, public testing::WithParamInterface<Program> {
 protected:
  void SetUp() override {
    program_ = GetParam();
    AddVersion(1);
  }

  // The last flag shows that none before it swallows its neighbour.
  void ExpectToServe(Words flags, const std::string& model = "last") {
    SCOPED_TRACE(flags[0]);
    flags.emplace_back("--model_name=last");
    Start(flags);
    EXPECT_EQ(ServingVersion(model), 1);
    EXPECT_THAT(Log(), Not(HasSubstr("unknown argument")));
    TearDown();
  }
};

INSTANTIATE_TEST_SUITE_P(, Flags, testing::Values(Program::kPlateau, Program::kOriginal), [](const auto& info) {
  return info.param == Program::kPlateau ? "plateau" : "tensorflow_model_server";
});

TEST_P(Flags, EverySwitchIsTaken) {
  for (const char* ending : {"", "=true", "=false", "=1", "=0", "=True", "="}) ExpectToServe(With(kSwitches, ending));
}

TEST_P(Flags, EveryNumberIsTaken) {
  for (const char* ending : {"=60000", "=0", "=", "=-1", "=-2147483648", "=2147483647", "=9223372036854775807"})
    ExpectToServe(With(kNumbers, ending));
}

TEST_P(Flags, EveryFileAndTextIsTaken) {
  Replace("batching", "max_batch_size { value: 8 }");
  Replace("config", "model_config_list { config { name: 'listed' base_path: 'm' } }");
  Replace("monitoring", "prometheus_config { enable: true, path: '/stats' }");
  Replace("platform", PlatformConfig(""));
  Replace("ssl", SslConfigText(MakeSignedPair(MakeAuthority("test"))));
  Words usual, empty;
  for (const auto& [name, value] : kOthers) {
    usual.push_back(fmt::format("--{}={}", name, value));
    empty.push_back(fmt::format("--{}=", name));
  }
  ExpectToServe(usual, "listed");
  empty.insert(empty.end(), {"--port=", "--rest_api_port=", "--saved_model_tags=serve"});
  ExpectToServe(empty);
}

TEST_P(Flags, OneWithoutEffectGetsALine) {
  Replace("monitoring", "prometheus_config { enable: true, path: '/stats' }");
  Start({"--enable_batching", "--rest_api_num_threads=16", "--enable_profiler", "--monitoring_config_file=monitoring"});
  EXPECT_THAT(Log(), AllOf(HasSubstr("--rest_api_num_threads has no effect"),
                           HasSubstr("--enable_profiler has no effect"), Not(HasSubstr("--enable_batching"))));
  EXPECT_THAT(Ask("/stats").body, HasSubstr("plateau_memory_bytes"));
}

TEST_P(Flags, TheLaterValueCounts) {
  ExpectToServe({"--saved_model_tags=gpu", "--saved_model_tags=serve", "--use_alts_credentials=true",
                 "--use_alts_credentials=false", "--file_system_poll_wait_seconds=0"});
}

TEST_P(Flags, NoTagsMeanServeOnlyToTheOriginal) {
  const Words flags = {"--saved_model_tags=", "--file_system_poll_wait_seconds=0", "--max_num_load_retries=0"};
  if (program_ == Program::kOriginal) return ExpectToServe(flags);
  Launch(flags);
  EXPECT_EQ(ExitStatus(), 3);
}

TEST_P(Flags, AnUnknownOneStopsOnlyPlateau) {
  Launch({"--no_such_flag=1"});
  EXPECT_TRUE(Logs("--no_such_flag"));
  if (program_ == Program::kOriginal) {
    EXPECT_TRUE(Logs("Exporting HTTP/REST API"));
  } else {
    EXPECT_EQ(ExitStatus(), 64);
  }
}

TEST_P(Flags, Version) {
  Launch({"--version"});
  EXPECT_EQ(ExitStatus(), 0);
  EXPECT_THAT(Log(), testing::StartsWith(program_ == Program::kOriginal ? "TensorFlow ModelServer: " : "plateau "));
  ExpectToServe({"--version=false"});
}

TEST_P(Flags, MistakesStopTheStart) {
  const struct {
    Words flags;
    int status;
    const char* message;
  } kCases[] = {
      {{"--ssl_config_file=absent"}, 3, "absent"},
      {{"--use_alts_credentials=true"}, 64, "no ALTS"},
      {{"--rest_api_enable_tls"}, 64, "--ssl_config_file"},
      {{"--port=70000"}, 64, "--port: expected a whole number from 0 to 65535"},
      {{"--rest_api_port=-1"}, 64, "--rest_api_port: expected a whole number from 0 to 65535"},
      {{"--workers=1.5"}, 64, "--workers: expected a whole number"},
      {{"--max_body_size=lots"}, 64, "--max_body_size"},
      {{"--max_num_load_retries=lots"}, 64, "--max_num_load_retries"},
      {{"--grpc_channel_arguments=a=1,b"}, 64, "expected KEY=VALUE, got 'b'"},
      {{"--grpc_socket_path=" + std::string(200, 's')}, 3, "too long"},
      {{"--port=0", "--rest_api_port=0"}, 64, "both are off"},
      {{"--model_base_path="}, 64, "--model_base_path or --model_config_file"},
      {{"--model_name="}, 3, "has no name"},
      {{"--model_base_path=absent", "--file_system_poll_wait_seconds=0"}, 3, "absent"},
      {{"--saved_model_tags=serve,gpu", "--max_num_load_retries=0"}, 3, "gpu"},
      {{"--saved_model_tags=gpu", "--max_num_load_retries=-1", "--file_system_poll_wait_seconds=0"}, 3, "gpu"},
  };
  for (const auto& c : kCases) {
    Launch(c.flags);
    EXPECT_EQ(ExitStatus(), c.status) << c.flags[0];
    EXPECT_THAT(Log(), HasSubstr(c.message));
  }
}

}  // namespace
}  // namespace plateau::core
