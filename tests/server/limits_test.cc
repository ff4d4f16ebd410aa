#include <csignal>
#include <fstream>
#include <future>
#include <list>
#include <set>

#include "base/error.h"
#include "format/proto_writer.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

class Limits : public ServerFixture {
 protected:
  void SetUp() override { AddVersion(1); }

  // A request that runs until its client is destroyed.
  std::unique_ptr<HttpClient> SendEndless() const { return Begin(kEndlessBody); }
};

TEST_F(Limits, AFullQueueRefusesAtOnceAndCallersThatLeaveFreeTheirPlaces) {
  Start({"--workers=1", "--max_queue_length=1", "--rest_api_timeout_in_ms=0"});
  auto running = SendEndless();
  ASSERT_TRUE(Has(1, 0));
  auto waiting = SendEndless();
  ASSERT_TRUE(Has(1, 1));
  EXPECT_THAT(Ask(kPredictRoute, R"({"inputs": 1})"), IsHttpError(429, "overloaded"));
  EXPECT_THAT(GrpcClient(grpc_port_).Call(kPredictMethod, PredictRequest()),
              IsGrpcError(Code::kResourceExhausted, "overloaded"));
  HttpClient large(rest_port_);
  const std::string request = HttpRequest(kPredictRoute, std::string(32 << 20, ' '));
  large.Send(request.substr(0, request.size() - 1));
  EXPECT_LT(Metric("plateau_request_memory_bytes"), 1 << 20);
  EXPECT_THAT(large.Send(" ").Receive(), IsHttpError(429, "overloaded"));
  for (const char* probe : {"/livez", "/readyz", "/v1/models/m"}) EXPECT_EQ(large.Ask(probe).status, 200);

  waiting.reset();
  EXPECT_TRUE(Has(1, 0));
  running.reset();
  EXPECT_TRUE(Eventually([&] { return Metric(R"(code="CANCELLED")") == 2; }));
  EXPECT_EQ(ServingVersion(), 1);
}

TEST_F(Limits, ADeadlineEndsACallThatRunsOrWaits) {
  Start({"--workers=1", "--rest_api_timeout_in_ms=200", "--drain_timeout_seconds=0"});
  EXPECT_EQ(Ask(kPredictRoute, kEndlessBody).status, 504);
  const GrpcClient client(grpc_port_);
  EXPECT_EQ(client.Call(kPredictMethod, PredictRequest("endless"), 0.2).code, Code::kDeadlineExceeded);
  ASSERT_TRUE(Has(0, 0));

  auto running = std::async([&] { return client.Call(kPredictMethod, PredictRequest("endless"), 600); });
  EXPECT_TRUE(Has(1, 0));
  EXPECT_THAT(Ask(kPredictRoute, R"({"inputs": 1})"), IsHttpError(504, "before the model could run"));
  EXPECT_EQ(client.Call(kPredictMethod, PredictRequest(), 0.2).code, Code::kDeadlineExceeded);
  EXPECT_TRUE(Has(1, 0));
  kill(server_->pid(), SIGTERM);
  EXPECT_EQ(ExitStatus(), 0);
  EXPECT_NE(running.get().code, Code::kOk);
}

TEST_F(Limits, SlowClientsHoldNoWorker) {
  Start({"--workers=1", "--client_timeout_seconds=1000"});
  const std::string request = HttpRequest(kPredictRoute, R"({"inputs": 1})");
  HttpClient sender(rest_port_), reader(rest_port_);
  sender.Send(request.substr(0, request.size() - 1));
  // The reply is more than the sockets between them hold.
  const std::string tag(16 << 20, 'a');
  reader.Send(HttpRequest(kPredictRoute, R"({"signature_name": "pair", "inputs": {"x": 1, "tag": ")" + tag + "\"}}"));
  EXPECT_TRUE(reader.ReceiveMore());
  EXPECT_GT(Metric("plateau_request_memory_bytes"), tag.size());
  EXPECT_EQ(ServingVersion(), 1);
  EXPECT_EQ(sender.Send("}").Receive().status, 200);
  EXPECT_EQ(reader.Receive().status, 200);
}

TEST_F(Limits, SlowAndIdleClientsAreSentAway) {
  Start({"--client_timeout_seconds=1", "--idle_timeout_seconds=0.1"});
  HttpClient silent(rest_port_), sender(rest_port_), reader(rest_port_), idle(rest_port_);
  sender.Send("GET /livez HTT");
  EXPECT_EQ(idle.Ask("/livez").status, 200);
  reader.Send(HttpRequest(
      kPredictRoute, R"({"signature_name": "pair", "inputs": {"x": 1, "tag": ")" + std::string(8 << 20, 'a') + "\"}}"));
  EXPECT_TRUE(reader.ReceiveMore());
  EXPECT_THAT(sender.Receive(), IsHttpError(408, "did not arrive within 1 s"));
  EXPECT_FALSE(silent.ReceiveMore());
  EXPECT_FALSE(idle.ReceiveMore());
  EXPECT_TRUE(Eventually([&] { return Metric("plateau_request_memory_bytes") == 0; }));
}

TEST_F(Limits, GrpcCallsThatBringNoRequestAreFewAndEnd) {
  Start({"--client_timeout_seconds=2", "--max_connections=1", "--workers=1", "--max_queue_length=0"});
  const GrpcClient client(grpc_port_);
  std::list<std::future<GrpcReply>> calls;
  for (int i = 0; i < 8; ++i)
    calls.push_back(std::async(std::launch::async, [&] { return client.Stall(kPredictMethod); }));
  std::set<Code> codes;
  for (auto& call : calls) codes.insert(call.get().code);
  EXPECT_EQ(codes, (std::set{Code::kCancelled, Code::kResourceExhausted}));
  EXPECT_TRUE(Eventually([&] { return client.Call(kPredictMethod, PredictRequest()).code == Code::kOk; }));
}

TEST_F(Limits, BodiesAndRepliesShareABoundedMemory) {
  Start({"--max_request_memory=1MiB"});
  EXPECT_THAT(Ask(kPredictRoute, std::string(2 << 20, ' ')), IsHttpError(429, "requests"));
  for (const std::string dims : {"[400000]", "[1000000000000, 0]"}) {
    EXPECT_THAT(Ask(kPredictRoute, R"({"signature_name": "fill", "inputs": )" + dims + "}"),
                IsHttpError(429, "requests"));
  }
  EXPECT_THAT(Ask(kPredictRoute, R"({"signature_name": "fill", "instances": [2, 200000]})"),
              IsHttpError(429, "requests"));
  EXPECT_EQ(ServingVersion(), 1);
}

// A reply that is refused only once it has been built would show in the peak, which the kernel keeps.
TEST_F(Limits, AReplyIsRefusedBeforeItIsBuilt) {
  Start({"--max_request_memory=1MiB"});
  const auto peak_bytes = [&] {
    std::ifstream status(fmt::format("/proc/{}/status", server_->pid()));
    int64_t kilobytes = 0;
    for (std::string word; status >> word && word != "VmHWM:";) continue;
    status >> kilobytes;
    return kilobytes << 10;
  };
  const GrpcClient client(grpc_port_);
  const auto classify = [&](int examples) {
    ProtoWriter list;
    for (int i = 0; i < examples; ++i) list.Bytes(1, "");
    const std::string input = ProtoWriter().Bytes(2, ProtoWriter().Bytes(1, list.bytes()).bytes()).Take();
    return client.Call("/tensorflow.serving.PredictionService/Classify", ModelSpecField("thousands") + input);
  };
  EXPECT_EQ(classify(1).code, Code::kOk);
  const int64_t before = peak_bytes();
  // The scores are 16 MiB, and their reply would be 36 MiB.
  EXPECT_THAT(classify(1024), IsGrpcError(Code::kResourceExhausted, "requests"));
  EXPECT_LT(peak_bytes() - before, 40 << 20);
}

TEST_F(Limits, TinyGrpcFieldsAreChargedAndBounded) {
  Start({"--max_request_memory=16MiB"});
  const GrpcClient client(grpc_port_);
  const auto ask = [&](const std::string& method, std::string request, uint32_t number, int count) {
    const std::string empty = ProtoWriter().Bytes(number, "").Take();
    while (count-- > 0) request += empty;
    return client.Call("/tensorflow.serving.PredictionService/" + method, request);
  };
  const std::string task = ProtoWriter().Bytes(1, ModelSpecField("regress")).Take();
  EXPECT_THAT(ask("MultiInference", task, 1, 400'000), IsGrpcError(Code::kResourceExhausted, "requests"));
  EXPECT_THAT(ask("MultiInference", task, 1, 600'000), IsGrpcError(Code::kInvalidArgument, "tasks: a request may"));
  EXPECT_THAT(ask("Predict", PredictRequest(), 3, 600'000), IsGrpcError(Code::kInvalidArgument, "at most 1 MiB"));
  EXPECT_EQ(ask("Predict", PredictRequest(), 9, 600'000).code, Code::kOk);  // Fields that are not known are skipped.
}

TEST_F(Limits, AnExampleIsChargedWhileItIsBuilt) {
  Start({"--max_request_memory=1MiB"});
  // Each feature is small, and no Example is ever finished: the last value is an error of its own.
  const auto ask = [&](int features) {
    std::string body = R"({"signature_name": "regress", "examples": [{)";
    for (int i = 0; i < features; ++i) body += R"("a":-1,)";
    return Ask("/v1/models/m:regress", body + R"("x": null}]})");
  };
  EXPECT_THAT(ask(1000), IsHttpError(400, "got null"));
  EXPECT_THAT(ask(35'000), IsHttpError(429, "requests"));
}

TEST_F(Limits, Connections) {
  Start({"--max_connections=2"});
  std::list<HttpClient> rest;
  std::list<GrpcClient> grpc;
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(rest.emplace_back(rest_port_).Ask("/livez").status, 200);
    EXPECT_EQ(grpc.emplace_back(grpc_port_).Call(kPredictMethod, PredictRequest()).code, Code::kOk);
  }
  const auto call = [&] { return GrpcClient(grpc_port_).Call(kPredictMethod, PredictRequest()).code; };
  EXPECT_THAT(Ask(kPredictRoute, R"({"inputs": 1})"), IsHttpError(429, "limit of 2 connections"));
  EXPECT_THAT(Ask("/v1/models/m/metadata"), IsHttpError(429, "limit of 2 connections"));
  EXPECT_EQ(call(), Code::kUnavailable);
  rest.pop_back();
  grpc.pop_back();
  EXPECT_TRUE(Eventually([&] { return ServingVersion() == 1; }));
  EXPECT_TRUE(Eventually([&] { return call() == Code::kOk; }));
}

TEST_F(Limits, ProbesAreAnsweredAtTheLimitOfConnections) {
  Start({"--max_connections=1"});
  HttpClient admitted(rest_port_);
  EXPECT_EQ(admitted.Ask("/livez").status, 200);
  std::list<HttpClient> silent;  // More than the server keeps beyond its limit.
  for (int i = 0; i < 300; ++i) silent.emplace_back(rest_port_);
  for (const char* probe : {"/livez", "/readyz", "/metrics", "/v1/models/m"}) {
    HttpClient client(rest_port_);
    EXPECT_EQ(client.Ask(probe).status, 200) << probe;
    EXPECT_FALSE(client.ReceiveMore());
  }
  EXPECT_THAT(silent.back().Receive(), IsHttpError(429, "limit of 1 connections"));
  EXPECT_EQ(admitted.Ask(kPredictRoute, R"({"inputs": 1})").status, 200);
}

TEST_F(Limits, SigtermFinishesWhatWasAccepted) {
  Start({"--workers=1", "--drain_timeout_seconds=1000", "--rest_api_timeout_in_ms=0"});
  auto running = SendEndless();
  ASSERT_TRUE(Has(1, 0));
  const std::string request = HttpRequest(kPredictRoute, R"({"inputs": 1})");
  HttpClient waiting(rest_port_), arriving(rest_port_), idle(rest_port_), probe(rest_port_);
  waiting.Send(request);
  arriving.Send(request.substr(0, 20));
  probe.Send("GET /readyz");
  const GrpcClient client(grpc_port_), idle_client(grpc_port_);
  EXPECT_EQ(idle_client.Call("/grpc.health.v1.Health/Check", "").code, Code::kOk);
  auto call = std::async([&] { return client.Call(kPredictMethod, PredictRequest()); });
  EXPECT_TRUE(Has(1, 2));

  kill(server_->pid(), SIGTERM);
  EXPECT_FALSE(idle.ReceiveMore());
  EXPECT_FALSE(HttpClient(rest_port_).connected());
  EXPECT_THAT(probe.Send(" HTTP/1.1\r\n\r\n").Receive(), IsHttpError(503, "shutting down"));
  running.reset();
  EXPECT_EQ(waiting.Receive().status, 200);
  EXPECT_EQ(arriving.Send(request.substr(20)).Receive().status, 200);
  EXPECT_EQ(call.get().code, Code::kOk);
  EXPECT_EQ(ExitStatus(), 0);
}

TEST_F(Limits, TheDrainHasAnEnd) {
  Start({"--drain_timeout_seconds=0.1", "--rest_api_timeout_in_ms=0"});
  const auto running = SendEndless();
  ASSERT_TRUE(Has(1, 0));
  kill(server_->pid(), SIGTERM);
  EXPECT_EQ(ExitStatus(), 0);
}

}  // namespace
}  // namespace plateau::core
