#include <future>

#include "base/error.h"
#include "format/proto_writer.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

// With this, a batch runs only once it is full.
const std::string kPatient = " batch_timeout_micros { value: 3600000000 }";

std::string Rows(int rows) { return fmt::format("max_batch_size {{ value: {} }}", rows); }

class Batching : public ServerFixture {
 protected:
  void SetUp() override { AddVersion(2); }

  void StartWith(const std::string& parameters, std::vector<std::string> flags = {}) {
    Replace("batching", parameters);
    flags.insert(flags.begin(), {"--enable_batching", "--batching_parameters_file=batching", "--workers=2",
                                 "--rest_api_timeout_in_ms=0"});
    Start(flags);
  }
  // Each request waits before the next is sent.
  std::vector<std::string> Together(const std::vector<std::string>& bodies,
                                    std::string_view path = kPredictRoute) const {
    std::vector<std::unique_ptr<HttpClient>> clients;
    for (const std::string& body : bodies) {
      EXPECT_TRUE(Queues(static_cast<int>(clients.size())));
      clients.push_back(Begin(body, path));
    }
    std::vector<std::string> replies;
    for (const auto& client : clients) replies.push_back(client->Receive().body);
    return replies;
  }
  // Twice, since a call also counts as waiting for the moment before a worker reads it.
  bool Queues(int calls) const { return Has(0, calls) && Has(0, calls); }
  double Batches() const { return Metric("wrapped_run_count"); }
};

TEST_F(Batching, EachCallerGetsItsOwnRows) {
  StartWith(Rows(4) + kPatient);
  EXPECT_THAT(Together({R"({"instances": [[1, 2]]})", R"({"inputs": [[3, 4], [5, 6]]})", R"({"instances": [[7, 8]]})"}),
              testing::ElementsAre(R"({"predictions":[[2.0,4.0]]})", R"({"outputs":[[6.0,8.0],[10.0,12.0]]})",
                                   R"({"predictions":[[14.0,16.0]]})"));
  EXPECT_EQ(Batches(), 1);
  EXPECT_EQ(Metric("input_batch_size_sum"), 4);
  EXPECT_EQ(Metric("queuing_latency_count"), 3);
  EXPECT_TRUE(Eventually([&] { return Metric("plateau_request_memory_bytes") == 0; }));
}

TEST_F(Batching, ManyClientsGetTheirOwnAnswers) {
  StartWith(Rows(8) +
            "batch_timeout_micros { value: 500 } allowed_batch_sizes: [2, 8] num_batch_threads { value: 2 }"
            " max_enqueued_batches { value: 9 } thread_pool_name { value: 'pool' }");
  std::vector<std::future<void>> clients;
  for (int id = 0; id < 12; ++id) {
    clients.push_back(std::async(std::launch::async, [&, id] {
      HttpClient client(rest_port_);
      for (int x = 100 * id; x < 100 * id + 50; ++x) {
        ASSERT_EQ(client.Ask(kPredictRoute, fmt::format(R"({{"instances": [{}]}})", x)).body,
                  fmt::format(R"({{"predictions":[{}.0]}})", 2 * x));
      }
    }));
  }
  clients.clear();
  EXPECT_EQ(Metric("input_batch_size_sum"), 600);
}

TEST_F(Batching, ASignatureOfFixedRowsIsNeverRunWithMore) {
  Replace("m/2/saved_model.pb", SoftmaxOfFourModel());
  StartWith(Rows(8) + "allowed_batch_sizes: [4, 8]" + kPatient);
  EXPECT_EQ(Ask(kPredictRoute, R"({"inputs": [1, 1, 1, 1]})").body, R"({"outputs":[0.25,0.25,0.25,0.25]})");
  EXPECT_EQ(Batches(), 0);
}

TEST_F(Batching, AVersionWithoutItsOwnFileIsNotBatchedUnderThatFlag) {
  StartWith(Rows(2) + kPatient, {"--enable_per_model_batching_parameters"});
  EXPECT_EQ(Ask(kPredictRoute, R"({"instances": [1]})").body, R"({"predictions":[2.0]})");
  EXPECT_EQ(Batches(), 0);
}

TEST_F(Batching, Strings) {
  StartWith(Rows(3) + kPatient);
  const std::string tag(100, 'a');
  EXPECT_THAT(
      Together({R"({"signature_name": "pair", "inputs": {"x": [1], "tag": [")" + tag + R"("]}})",
                R"({"signature_name": "pair", "inputs": {"x": [2, 3], "tag": ["", "b"]}})"}),
      testing::ElementsAre(HasSubstr(R"("tag":[")" + tag + R"("],)"),
                           R"({"outputs":{"tag":["","b"],"tag_bytes":[{"b64":""},{"b64":"Yg=="}],"y":[4.0,6.0]}})"));
  EXPECT_EQ(Batches(), 1);
}

TEST_F(Batching, ClassifyAndRegress) {
  StartWith(Rows(3) + kPatient);
  EXPECT_THAT(Together({R"({"signature_name": "classify", "examples": [{"x": 1, "name": "a"}]})",
                        R"({"signature_name": "classify", "examples": [{"x": 2}, {"x": 3, "name": "c"}]})"},
                       "/v1/models/m:classify"),
              testing::ElementsAre(R"({"results":[[["a",2.0]]]})", R"({"results":[[["?",4.0]],[["c",6.0]]]})"));
  const auto rest = Begin(R"({"signature_name": "regress", "examples": [{"x": 1}, {"x": 2}]})", "/v1/models/m:regress");
  ASSERT_TRUE(Queues(1));
  const std::string input = ProtoWriter().Bytes(1, ProtoWriter().Bytes(1, ExampleWithX(5)).bytes()).Take();
  const GrpcReply reply = GrpcClient(grpc_port_)
                              .Call("/tensorflow.serving.PredictionService/Regress",
                                    ModelSpecField("regress") + ProtoWriter().Bytes(2, input).Take());
  EXPECT_EQ(FindBytes(reply.bytes, 1), ProtoWriter().Bytes(1, ProtoWriter().Fixed(1, 10.0f).bytes()).Take());
  EXPECT_EQ(rest->Receive().body, R"({"results":[2.0,4.0]})");
  EXPECT_EQ(Batches(), 2);
}

TEST_F(Batching, PadsEachInputWithItsOwnFirstElement) {
  StartWith(Rows(3) + kPatient + " pad_variable_length_inputs: true");
  EXPECT_THAT(Together({R"({"inputs": [[[1], [2]], [[3], [4]]]})", R"({"inputs": [[[5, 6]]]})"}),
              testing::ElementsAre(R"({"outputs":[[[2.0,2.0],[4.0,2.0]],[[6.0,2.0],[8.0,2.0]]]})",
                                   R"({"outputs":[[[10.0,12.0],[10.0,10.0]]]})"));
  EXPECT_THAT(Together({R"({"signature_name": "pair", "inputs": {"x": [1], "tag": [["a", "b"]]}})",
                        R"({"signature_name": "pair", "inputs": {"x": [1, 2], "tag": [["c"], ["d"]]}})"}),
              testing::ElementsAre(HasSubstr(R"([["a","b"]])"), HasSubstr(R"([["c","c"],["d","c"]])")));
}

TEST_F(Batching, WithoutPaddingEachShapeHasItsOwnBatch) {
  StartWith(Rows(2) + kPatient);
  const auto wide = Begin(R"({"inputs": [[1, 2]]})"), narrow = Begin(R"({"inputs": [[3]]})");
  ASSERT_TRUE(Queues(2));
  EXPECT_EQ(Ask(kPredictRoute, R"({"inputs": [[4]]})").body, R"({"outputs":[[8.0]]})");
  EXPECT_EQ(narrow->Receive().body, R"({"outputs":[[6.0]]})");
  EXPECT_TRUE(Queues(1));
}

TEST_F(Batching, FillsUpToAnAllowedSize) {
  StartWith(Rows(8) + "allowed_batch_sizes: 4 allowed_batch_sizes: 8");
  EXPECT_EQ(Ask(kPredictRoute, R"({"instances": [1]})").body, R"({"predictions":[2.0]})");
  EXPECT_EQ(Metric("processed_batch_size_sum"), 4);
  EXPECT_EQ(Ask(kPredictRoute, R"({"instances": [1, 2, 3, 4, 5]})").body, R"({"predictions":[2.0,4.0,6.0,8.0,10.0]})");
  EXPECT_EQ(Metric("processed_batch_size_sum"), 12);
}

class BatchingOfTwo : public Batching {
 protected:
  void ExpectOneBatch() const {
    EXPECT_THAT(Together({R"({"inputs": [1]})", R"({"inputs": [2]})"}),
                testing::ElementsAre(R"({"outputs":[2.0]})", R"({"outputs":[4.0]})"));
    EXPECT_EQ(Batches(), 1);
  }
};

TEST_F(BatchingOfTwo, ByTheVersionsOwnFile) {
  Replace("m/2/batching_params.pbtxt", Rows(2) + kPatient);
  StartWith(Rows(100) + kPatient, {"--enable_per_model_batching_parameters"});
  ExpectOneBatch();
}

TEST_F(BatchingOfTwo, NotByTheVersionsOwnFileWithoutTheFlag) {
  Replace("m/2/batching_params.pbtxt", Rows(100) + kPatient);
  StartWith(Rows(2) + kPatient);
  ExpectOneBatch();
}

TEST_F(BatchingOfTwo, ByTheExecutionSize) {
  StartWith(Rows(100) + kPatient +
            "enable_large_batch_splitting { value: true } max_execution_batch_size { value: 2 }");
  ExpectOneBatch();
}

TEST_F(BatchingOfTwo, ByThePlatformFile) {
  Replace("platform", PlatformConfig("session_config { gpu_options { allow_growth: true } graph_options {"
                                     " optimizer_options { opt_level: L0 } } } batching_parameters { " +
                                     Rows(2) + kPatient + " num_batch_threads { value: 1 } }"));
  Start({"--platform_config_file=platform", "--rest_api_timeout_in_ms=0"});
  ExpectOneBatch();
}

TEST_F(Batching, BadParametersStopTheStart) {
  const std::pair<std::string, const char*> kCases[] = {{Rows(0), "must be above 0"},
                                                        {"batch_timeout_micros { value: -1 }", "must not be negative"},
                                                        {Rows(4) + "allowed_batch_sizes: [4, 2]", "and rise"},
                                                        {Rows(4) + "allowed_batch_sizes: 2", "max_batch_size is 4"},
                                                        {"max_bach_size {}", "max_bach_size"}};
  for (const auto& [parameters, message] : kCases) {
    Replace("batching", parameters);
    Launch({"--enable_batching", "--batching_parameters_file=batching"});
    EXPECT_EQ(ExitStatus(), 3);
    EXPECT_THAT(Log(), HasSubstr(message));
  }
}

TEST_F(Batching, ABadRequestFailsAlone) {
  StartWith(Rows(3) + kPatient);
  const auto body = [](const std::string& example) {
    return R"({"signature_name": "regress", "examples": [)" + example + "]}";
  };
  EXPECT_THAT(Together({body(R"({"x": 1})"), body("{}"), body(R"({"x": 3})")}, "/v1/models/m:regress"),
              testing::ElementsAre(R"({"results":[2.0]})", HasSubstr("ParseExample"), R"({"results":[6.0]})"));
}

TEST_F(Batching, AnEndlessRequestFailsAloneThoughItHasNoDeadline) {
  StartWith(Rows(2) + kPatient, {"--run_timeout_seconds=0"});
  auto endless = Begin(R"({"signature_name": "stall", "inputs": [1]})");
  ASSERT_TRUE(Queues(1));
  const std::string request = PredictRequest("stall", "dtype: DT_FLOAT tensor_shape { dim { size: 1 } }");
  EXPECT_EQ(GrpcClient(grpc_port_).Call(kPredictMethod, request, 8).code, Code::kOk);
  EXPECT_EQ(Metric("input_batch_size_sum"), 2);
  EXPECT_TRUE(Has(1, 0));
  endless.reset();
  EXPECT_TRUE(Has(0, 0));
}

TEST_F(Batching, ARunEndsOnceAllItsCallersHaveLeft) {
  StartWith(Rows(2) + kPatient, {"--run_timeout_seconds=0"});
  const std::string body = R"({"signature_name": "stall", "inputs": [1]})";
  auto first = Begin(body), second = Begin(body);
  ASSERT_TRUE(Eventually([&] { return Batches() == 1; }));
  first.reset();
  second.reset();
  EXPECT_TRUE(Eventually([&] { return Metric(R"(code="CANCELLED")") == 2; }));
}

TEST_F(Batching, ACallerThatLeavesOrRunsOutOfTimeIsTakenOut) {
  StartWith(Rows(3) + kPatient);
  auto leaves = Begin(R"({"inputs": [1]})");
  ASSERT_TRUE(Queues(1));
  const auto stays = Begin(R"({"inputs": [2]})");
  ASSERT_TRUE(Queues(2));
  leaves.reset();
  ASSERT_TRUE(Queues(1));
  const std::string request = PredictRequest("", "dtype: DT_FLOAT tensor_shape { dim { size: 1 } }");
  EXPECT_EQ(GrpcClient(grpc_port_).Call(kPredictMethod, request, 0.2).code, Code::kDeadlineExceeded);
  ASSERT_TRUE(Queues(1));
  EXPECT_EQ(Ask(kPredictRoute, R"({"inputs": [3, 4]})").body, R"({"outputs":[6.0,8.0]})");
  EXPECT_EQ(stays->Receive().body, R"({"outputs":[4.0]})");
  EXPECT_EQ(Batches(), 1);
}

TEST_F(Batching, WhatCannotBeBatchedRunsAlone) {
  StartWith(Rows(2) + kPatient);
  const std::pair<const char*, const char*> kCases[] = {
      {R"({"inputs": 1})", "2.0"},
      {R"({"inputs": []})", "[]"},
      {R"({"inputs": [1, 2, 3]})", "[2.0,4.0,6.0]"},
      {R"({"signature_name": "stateful", "inputs": [7]})", "[7.0]"},
      {R"({"signature_name": "offset", "inputs": {"x": [1, 2], "offset": [1]}})", "[2.0,3.0]"}};
  for (const auto& [body, outputs] : kCases)
    EXPECT_EQ(Ask(kPredictRoute, body).body, fmt::format(R"({{"outputs":{}}})", outputs));
  EXPECT_EQ(Batches(), 0);
}

// The signature does not declare that its output is a scalar, so only the run shows it.
TEST_F(Batching, AnOutputWithoutRowsIsComputedForEachRequest) {
  StartWith(Rows(3) + kPatient);
  EXPECT_THAT(
      Together({R"({"signature_name": "count", "inputs": [7]})", R"({"signature_name": "count", "inputs": [7, 7]})"}),
      testing::ElementsAre(R"({"outputs":1})", R"({"outputs":2})"));
}

TEST_F(Batching, AWaitingBatchKeepsItsVersionThroughASwap) {
  StartWith(Rows(2) + kPatient);
  auto old = Begin(R"({"inputs": [1]})");
  ASSERT_TRUE(Queues(1));
  AddVersion(3);
  ASSERT_TRUE(Eventually([&] { return ServingVersion() == 3; }));
  const auto first = Begin(R"({"inputs": [1]})"), second = Begin(R"({"inputs": [2]})");
  EXPECT_EQ(first->Receive().body, R"({"outputs":[3.0]})");
  EXPECT_EQ(second->Receive().body, R"({"outputs":[6.0]})");
  EXPECT_TRUE(Queues(1));
  old.reset();
  EXPECT_TRUE(Eventually(
      [&] { return Metric("plateau_memory_bytes") == Metric(R"(plateau_model_memory_bytes{model="m",version="3")"); }));
}

TEST_F(Batching, ABatchOfAnUnloadedVersionStillRuns) {
  StartWith(Rows(2) + "batch_timeout_micros { value: 1000000 }");
  const auto old = Begin(R"({"inputs": [1]})");
  ASSERT_TRUE(Eventually([&] { return Metric("plateau_requests_waiting") + Batches() == 1; }));
  AddVersion(3);
  EXPECT_EQ(old->Receive().body, R"({"outputs":[2.0]})");
}

}  // namespace
}  // namespace plateau::core
