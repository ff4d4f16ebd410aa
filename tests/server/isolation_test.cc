#include "base/error.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

// Asks for 80 MB, which is quick to make, in so many brackets that its JSON is 440 MB.
constexpr char kVastReply[] = R"({"signature_name": "fill", "inputs": [20000000, 1, 1, 1, 1, 1, 1, 1, 1, 1]})";

class Isolation : public ServerFixture {
 protected:
  void SetUp() override { AddVersion(1); }

  void StartTwoModels(const std::string& workers) {
    Replace("config", "model_config_list { config { name: 'm' base_path: 'm' } config { name: 'n' base_path: 'm' } }");
    Start({"--model_config_file=config", workers, "--max_queue_length=2", "--rest_api_timeout_in_ms=0"});
  }
};

TEST_F(Isolation, AModelThatFillsEveryWorkerAndItsQueueKeepsNoOtherWaiting) {
  StartTwoModels("--workers=2");
  std::vector<std::unique_ptr<HttpClient>> slow;
  for (int i = 0; i < 4; ++i) slow.push_back(Begin(kEndlessBody));
  ASSERT_TRUE(Has(2, 2));
  EXPECT_THAT(Ask(kPredictRoute, R"({"inputs": 1})"), IsHttpError(429, "overloaded"));
  EXPECT_EQ(ServingVersion("n"), 1);
}

TEST_F(Isolation, AFreeWorkerGoesToTheModelThatHasTheFewest) {
  StartTwoModels("--workers=4");
  std::vector<std::unique_ptr<HttpClient>> running;
  running.push_back(Begin(kEndlessBody, "/v1/models/n:predict"));
  for (int i = 0; i < 3; ++i) running.push_back(Begin(kEndlessBody));
  ASSERT_TRUE(Has(4, 0));
  const auto earlier = Begin(kEndlessBody);
  ASSERT_TRUE(Has(4, 1));
  const auto later = Begin(R"({"inputs": 1})", "/v1/models/n:predict");
  ASSERT_TRUE(Has(4, 2));
  running.pop_back();
  EXPECT_EQ(later->Receive().status, 200);
}

TEST_F(Isolation, ARunWithoutADeadlineHasACap) {
  Start({"--run_timeout_seconds=0.1", "--rest_api_timeout_in_ms=0"});
  EXPECT_EQ(Ask(kPredictRoute, kEndlessBody).status, 504);
  EXPECT_EQ(GrpcClient(grpc_port_).Call(kPredictMethod, PredictRequest("endless"), 0).code, Code::kDeadlineExceeded);
}

TEST_F(Isolation, TheCapIsOnByDefault) {
  Launch({"--help"});
  EXPECT_EQ(ExitStatus(), 0);
  EXPECT_THAT(Log(), testing::HasSubstr("without a deadline; 0 is none (default: 300)"));
}

// Otherwise these would go on until the limit on memory, and end as RESOURCE_EXHAUSTED.
TEST_F(Isolation, WritingAReplyHeedsTheTimeout) {
  Start({"--rest_api_timeout_in_ms=200", "--max_request_memory=384MiB"});
  EXPECT_EQ(Ask(kPredictRoute, kVastReply).status, 504);
}

TEST_F(Isolation, WritingAReplyEndsWhenItsClientLeaves) {
  Start({"--rest_api_timeout_in_ms=0", "--max_request_memory=384MiB"});
  auto client = Begin(kVastReply);
  ASSERT_TRUE(Eventually([&] { return Metric("plateau_request_memory_bytes") > 32 << 20; }));
  client.reset();
  ASSERT_TRUE(Eventually([&] { return Metric("plateau_requests_total") == 1; }));
  EXPECT_EQ(Metric(R"(code="CANCELLED")"), 1);
}

}  // namespace
}  // namespace plateau::core
