#include "base/error.h"
#include "base/text.h"
#include "format/proto_reader.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

class Starting : public ServerFixture {
 protected:
  int LinesWith(std::string_view part) const {
    const std::string log = Log();
    int count = 0;
    for (const std::string_view line : SplitText(log, '\n')) count += line.find(part) != std::string_view::npos;
    return count;
  }
};

TEST_F(Starting, ThePortsOpenOnceEachModelHasAVersion) {
  AddVersion(1);
  Replace("config", "model_config_list { config { name: 'm' base_path: 'm' } config { name: 'n' base_path: 'n' } }");
  Launch({"--model_config_file=config", "--grpc_socket_path=socket"});
  ASSERT_TRUE(Logs("the ports stay closed"));
  EXPECT_FALSE(HttpClient(rest_port_).connected());
  EXPECT_FALSE(HttpClient(grpc_port_).connected());
  EXPECT_EQ(GrpcClient("unix:socket").Call(kPredictMethod, PredictRequest()).code, Code::kUnavailable);
  Replace("n/saved_model.pb", ScalingModel(5));
  ASSERT_TRUE(Logs("serving REST"));
  EXPECT_EQ(Ask("/readyz").status, 200);
  EXPECT_EQ(FindInt(GrpcClient(grpc_port_).Call("/grpc.health.v1.Health/Check", "").bytes, 1), 1);
  EXPECT_EQ(ServingVersion("n/versions/1"), 5);
}

TEST_F(Starting, ASignalEndsTheWait) {
  Launch({});
  ASSERT_TRUE(Logs("the ports stay closed"));
  TearDown();
}

TEST_F(Starting, EndsWhenAModelHasUsedItsRetries) {
  Replace("m/1/saved_model.pb", UnrunnableModel());
  Launch({"--max_num_load_retries=2", "--load_retry_interval_micros=1"});
  EXPECT_EQ(ExitStatus(), 3);
  EXPECT_EQ(LinesWith("cannot load version 1"), 3);
  EXPECT_THAT(Log(), testing::ContainsRegex("model 'm' cannot be served.*Frobnicate"));

  program_ = Program::kOriginal;
  Launch({"--load_retry_interval_micros=1"});
  EXPECT_EQ(ExitStatus(), 3);
  EXPECT_EQ(LinesWith("cannot load version 1"), 6);
  EXPECT_EQ(LinesWith("Running gRPC"), 0);
}

TEST_F(Starting, AFrozenGraphIsToldWhatItLacks) {
  const std::string text = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }";
  const std::string graph = ProtoFromText("GraphDef", text);
  Replace("versioned/1/frozen.pb", graph);
  Replace("bare/frozen.pb", graph);
  Replace("renamed/1/saved_model.pb", graph);
  Replace("text/1/saved_model.pbtxt", text);
  for (const std::string path : {"versioned", "bare", "bare/frozen.pb", "renamed", "text"}) {
    Launch({"--model_base_path=" + path, "--file_system_poll_wait_seconds=0"});
    EXPECT_EQ(ExitStatus(), 3);
    EXPECT_THAT(Log(), AllOf(HasSubstr("frozen graph, it has no signature"), HasSubstr("simple_save"))) << path;
  }
}

TEST_F(Starting, ALoggingConfigIsSaidOnceToHaveNoEffect) {
  AddVersion(1);
  Replace("config",
          "model_config_list { config { name: 'm' base_path: 'm' logging_config {"
          " log_collector_config { filename_prefix: 'requests' } sampling_config { sampling_rate: 1 } } } }");
  Start({"--model_config_file=config", "--model_config_file_poll_wait_seconds=0.02"});
  AddVersion(2);
  EXPECT_TRUE(Eventually([&] { return ServingVersion() == 2; }));
  EXPECT_EQ(LinesWith("warning: model 'm': logging_config has no effect"), 1);
}

TEST_F(Starting, EachLineOfTheLogHasATimeAndALevel) {
  AddVersion(1);
  Replace("m/2/saved_model.pb", "damaged");
  Start({"--enable_profiler"});
  TearDown();
  const std::string log = Log();
  for (const std::string_view line : SplitText(log, '\n')) {
    if (line.empty()) continue;
    EXPECT_THAT(std::string(line),
                testing::ContainsRegex("^[0-9]{4}-[0-9-]{5}T[0-9:]{8}\\.[0-9]{3}Z plateau: (info|warning|error): "));
  }
  for (const char* level : {": info: ", ": warning: ", ": error: "}) EXPECT_GT(LinesWith(level), 0) << level;
}

}  // namespace
}  // namespace plateau::core
