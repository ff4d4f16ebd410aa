#include "base/error.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

class MetricsTest : public ServerFixture {
 protected:
  void SetUp() override { AddVersion(1); }

  double Serving(const std::string& series) const { return Metric(":tensorflow:serving:" + series); }
};

TEST_F(MetricsTest, RequestsUnderTheNamesOfTensorFlowServing) {
  Start();
  ServingVersion();
  Ask(kPredictRoute, "{}");
  Ask("/v1/models/m:regress", R"({"signature_name": "regress", "examples": [{"x": 1}, {"x": 2}, {"x": 3}]})");
  GrpcClient(grpc_port_).Call(kPredictMethod, PredictRequest());
  EXPECT_EQ(Serving(R"(request_count{model_name="m",status="OK"})"), 3);
  EXPECT_EQ(Serving(R"(request_count{model_name="m",status="INVALID_ARGUMENT"})"), 1);
  EXPECT_EQ(Serving(R"(request_latency_count{model_name="m",API="predict",entrypoint="REST"})"), 1);
  EXPECT_EQ(Serving(R"(request_latency_count{model_name="m",API="Predict",entrypoint="GRPC"})"), 1);
  EXPECT_EQ(Serving(R"(runtime_latency_count{model_name="m",API="Predict",runtime="TF1"})"), 2);
  EXPECT_GT(Serving("runtime_latency_sum"), 0);
  EXPECT_GE(Serving("request_latency_sum"), Serving("runtime_latency_sum"));
  EXPECT_EQ(Serving(R"(request_example_count_total{model="m"})"), 3);
  EXPECT_EQ(Serving(R"(request_example_counts_bucket{model="m",le="2"})"), 0);
  EXPECT_EQ(Serving(R"(request_example_counts_bucket{model="m",le="4"})"), 1);
  // Rules select a bucket by its text.
  for (const std::string bound : {"10", "32.4", "104.976", "188.957"})
    EXPECT_THAT(Ask("/metrics").body, HasSubstr(R"(runtime="TF1",le=")" + bound + '"'));
}

TEST_F(MetricsTest, LoadsAndRejectedConfigs) {
  Replace("m/2/saved_model.pb", UnrunnableModel());
  Replace("config", "model_config_list { config { name: 'm' base_path: 'm' } }");
  Start({"--model_config_file=config", "--model_config_file_poll_wait_seconds=0.02"});
  EXPECT_EQ(Metric(R"(:tensorflow:cc:saved_model:load_attempt_count{model_path="m/1",status="success"})"), 1);
  EXPECT_EQ(Metric(R"(:tensorflow:cc:saved_model:load_attempt_count{model_path="m/2",status="fail"})"), 1);
  EXPECT_GT(Metric(R"(:tensorflow:cc:saved_model:load_latency{model_path="m/1"})"), 0);
  EXPECT_THAT(Ask("/metrics").body, HasSubstr("\nplateau_rejected_configs_total 0\n"));
  Replace("config", "model_config_list {");
  ASSERT_TRUE(Logs("the models stay as they are"));
  AddVersion(3);
  ASSERT_TRUE(Eventually([&] { return ServingVersion() == 3; }));
  EXPECT_EQ(Metric("plateau_rejected_configs_total"), 1);
}

TEST_F(MetricsTest, TheSeriesOfAForgottenVersionGo) {
  Start();
  for (int version = 1; version <= 10; ++version) {
    if (version > 1) AddVersion(version);
    ASSERT_TRUE(Eventually([&] { return ServingVersion() == version; }));
  }
  EXPECT_THAT(Ask("/metrics").body, AllOf(HasSubstr(R"(version="2")"), Not(HasSubstr(R"(version="1")")),
                                          Not(HasSubstr(R"(model_path="m/1")"))));
  EXPECT_GE(Serving("request_count"), 10);
}

}  // namespace
}  // namespace plateau::core
