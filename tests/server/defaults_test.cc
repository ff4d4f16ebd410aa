#include "base/environment.h"
#include "base/error.h"
#include "tests/server/own_network.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

// These use fixed ports, on every interface.
class Defaults : public ServerFixture {
 protected:
  static Code Predict(const std::string& target, std::string_view model) {
    return GrpcClient(target).Call(kPredictMethod, PredictRequest() + ModelSpecField("", model)).code;
  }

  const std::string outer_ = fmt::format("ipv4:{}:8500", kOuterAddress);
};

TEST_F(Defaults, TheOriginalListensEverywhereWithoutRest) {
  InOwnNetwork(kCheckout, [&] {
    AddVersion(1);
    LaunchCommand({kPrograms / "tensorflow_model_server", "--model_base_path=m"});
    ASSERT_TRUE(Logs("Running gRPC ModelServer at "));
    EXPECT_EQ(Predict("ipv4:127.0.0.1:8500", "default"), Code::kOk);
    EXPECT_EQ(Predict(outer_, "default"), Code::kOk);
    if (HasIpv6Loopback()) {
      EXPECT_EQ(Predict("ipv6:[::1]:8500", "default"), Code::kOk);
    }
    EXPECT_FALSE(HttpClient(8501).connected());
  });
}

TEST_F(Defaults, PlateauKeepsToLoopbackEvenWithAnEmptyHost) {
  InOwnNetwork(kCheckout, [&] {
    AddVersion(1);
    LaunchCommand({kPrograms / "plateau", "serve", "m", "--host="});
    ASSERT_TRUE(Logs("serving REST on 127.0.0.1:8501"));
    EXPECT_EQ(Predict("ipv4:127.0.0.1:8500", "default"), Code::kOk);
    EXPECT_EQ(Predict(outer_, "default"), Code::kUnavailable);
  });
}

TEST_F(Defaults, TheEntryPointTakesItsVariablesAndFurtherFlags) {
  InOwnNetwork(kCheckout, [&] {
    Replace("all models/model/1/saved_model.pb", ScalingModel(1));
    Replace("all models/m/2/saved_model.pb", ScalingModel(2));
    const std::string path = fmt::format("PATH={}:{}", kPrograms.native(), Environment("PATH"));
    const std::string script = kCheckout / "server/deploy/tf_serving_entrypoint.sh";
    LaunchCommand({"env", "-u", "MODEL_NAME", path, "MODEL_BASE_PATH=all models", script});
    ASSERT_TRUE(Logs("Exporting HTTP/REST API"));
    EXPECT_EQ(Predict(outer_, "model"), Code::kOk);
    EXPECT_EQ(HttpClient(8501).Ask("/v1/models/model").status, 200);
    TearDown();  // The signal must reach the server itself.

    LaunchCommand({"env", path, "MODEL_BASE_PATH=all models", "MODEL_NAME=m", script,
                   fmt::format("--rest_api_port={}", rest_port_)});
    ASSERT_TRUE(Logs("Exporting HTTP/REST API"));
    EXPECT_EQ(ServingVersion(), 2);
  });
}

TEST_F(Defaults, TheOriginalsLimitsAreWide) {
  program_ = Program::kOriginal;
  AddVersion(1);
  Start();
  EXPECT_EQ(Ask(kPredictRoute, R"({"inputs": 1})" + std::string(65 << 20, ' ')).status, 200);
}

TEST_F(Defaults, TheOriginalDropsRestIfItHasThePortOfGrpc) {
  program_ = Program::kOriginal;
  AddVersion(1);
  Launch({fmt::format("--port={}", rest_port_)});
  ASSERT_TRUE(Logs("Running gRPC ModelServer"));
  EXPECT_THAT(Log(), HasSubstr("REST is off"));
  EXPECT_EQ(GrpcClient(rest_port_).Call(kPredictMethod, PredictRequest()).code, Code::kOk);
}

}  // namespace
}  // namespace plateau::core
