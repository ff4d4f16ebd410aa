#include <csignal>

#include "base/error.h"
#include "format/proto_writer.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

class Tls : public ServerFixture {
 protected:
  void SetUp() override { AddVersion(1); }

  void StartWith(const std::string& config, const std::string& flag = "--rest_api_enable_tls") {
    Replace("ssl", config);
    Start({"--ssl_config_file=ssl", flag});
  }
  std::string Target() const { return fmt::format("ipv4:127.0.0.1:{}", grpc_port_); }
  static bool Answers(const GrpcClient& client) {
    return client.Call(kPredictMethod, PredictRequest()).code == Code::kOk;
  }
  static bool Answers(HttpClient& client) { return client.Ask(kPredictRoute, R"({"inputs": 1})").status == 200; }
  // The protocols that answer a new connection.
  std::string Served(const std::optional<ClientTls>& tls) const {
    HttpClient rest(rest_port_, tls);
    return std::string(Answers(GrpcClient(Target(), tls)) ? "gRPC " : "") + (Answers(rest) ? "REST" : "");
  }

  const KeyPair authority_ = MakeAuthority("ours"), other_ = MakeAuthority("other");
  const KeyPair pair_ = MakeSignedPair(authority_);
  const ClientTls anonymous_{authority_.certificate}, known_{authority_.certificate, MakeSignedPair(authority_)};
};

TEST_F(Tls, IsForGrpcAloneByDefault) {
  StartWith(SslConfigText(pair_), "--rest_api_enable_tls=false");
  EXPECT_EQ(Served(anonymous_), "gRPC ");
  EXPECT_EQ(Served(std::nullopt), "REST");
  EXPECT_THAT(Log(), HasSubstr("REST has no TLS"));
}

TEST_F(Tls, CoversRestByAFlag) {
  StartWith(SslConfigText(pair_));
  EXPECT_EQ(Served(std::nullopt), "");
  EXPECT_EQ(Served(ClientTls{other_.certificate}), "");
  EXPECT_EQ(Served(anonymous_), "gRPC REST");
}

TEST_F(Tls, OnlyACertificateOfTheAuthorityIsLetIn) {
  StartWith(SslConfigText(pair_, authority_.certificate));
  EXPECT_EQ(Served(anonymous_), "");
  EXPECT_EQ(Served(ClientTls{authority_.certificate, MakeSignedPair(other_)}), "");
  EXPECT_EQ(Served(ClientTls{authority_.certificate, MakeSignedPair(MakeAuthority("ours"))}), "");
  EXPECT_EQ(Served(known_), "gRPC REST");
}

TEST_F(Tls, TheAuthorityMayBeAnIntermediate) {
  const KeyPair intermediate = MakeSignedPair(authority_, /*is_authority=*/true);
  StartWith(SslConfigText(pair_, intermediate.certificate));
  EXPECT_EQ(Served(ClientTls{authority_.certificate, MakeSignedPair(intermediate)}), "gRPC REST");
  EXPECT_EQ(Served(known_), "");
}

TEST_F(Tls, CoversTheUnixSocket) {
  StartWith(SslConfigText(pair_, authority_.certificate), "--grpc_socket_path=socket");
  EXPECT_FALSE(Answers(GrpcClient("unix:socket")));
  EXPECT_TRUE(Answers(GrpcClient("unix:socket", known_)));
}

TEST_F(Tls, ARenewalReachesNewConnectionsAndSparesOpenOnes) {
  StartWith(SslConfigText(pair_, authority_.certificate));
  const GrpcClient grpc(Target(), known_);
  HttpClient rest(rest_port_, known_);
  EXPECT_TRUE(Answers(grpc) && Answers(rest));
  Replace("ssl", SslConfigText(MakeSignedPair(other_), other_.certificate));
  ASSERT_TRUE(Logs("new connections get the certificates"));
  EXPECT_EQ(Served(ClientTls{other_.certificate, MakeSignedPair(other_)}), "gRPC REST");
  EXPECT_EQ(Served(ClientTls{other_.certificate, known_.own}), "");
  EXPECT_EQ(Served(known_), "");
  EXPECT_TRUE(Answers(grpc) && Answers(rest));
}

TEST_F(Tls, ABadRenewalChangesNothing) {
  StartWith(SslConfigText(pair_, authority_.certificate));
  const std::pair<std::string, const char*> kCases[] = {
      {SslConfigText({other_.key, pair_.certificate}, authority_.certificate), "not the key of server_cert"},
      {SslConfigText(pair_), "client_verify changes only with a restart"},
      {SslConfigText(pair_).substr(0, 100), "Error parsing"}};
  for (const auto& [config, message] : kCases) {
    Replace("ssl", config);
    EXPECT_TRUE(Logs(message));
    EXPECT_EQ(Served(known_), "gRPC REST");
    EXPECT_EQ(Served(anonymous_), "");
  }
  EXPECT_THAT(Log(), testing::Not(HasSubstr("PRIVATE KEY")));
}

TEST_F(Tls, ABadFileStopsTheStart) {
  const std::pair<std::string, const char*> kCases[] = {
      {"", "server_cert must hold certificates"},
      {SslConfigText({"server.key", pair_.certificate}), "its text, and not a path"},
      {SslConfigText({other_.key, pair_.certificate}), "not the key of server_cert"},
      {SslConfigText(pair_) + "client_verify: true", "custom_ca must hold certificates"}};
  for (const auto& [config, message] : kCases) {
    Replace("ssl", config);
    Launch({"--ssl_config_file=ssl"});
    EXPECT_EQ(ExitStatus(), 3);
    EXPECT_THAT(Log(), HasSubstr(message));
  }
}

TEST_F(Tls, CarriesLargeAndPipelinedRequests) {
  StartWith(SslConfigText(pair_));
  const std::string tag(4 << 20, 'a');
  const std::string body = R"({"signature_name": "pair", "inputs": {"x": 1, "tag": ")" + tag + "\"}}";
  const std::string request = HttpRequest(kPredictRoute, body, "Expect: 100-continue\r\n");
  HttpClient client(rest_port_, anonymous_);
  EXPECT_EQ(client.Send(request.substr(0, request.size() - body.size())).Receive().status, 100);
  EXPECT_TRUE(client.Send(body).Receive().body.starts_with(R"({"outputs":{"tag":")" + tag + '"'));
  // A client need not wait for the 100.
  EXPECT_EQ(client.Send(request).Receive().status, 100);
  EXPECT_EQ(client.Receive().status, 200);

  constexpr int kPipelined = 600;
  std::string requests;
  for (int i = 0; i < kPipelined; ++i) requests += HttpRequest(kPredictRoute, fmt::format(R"({{"inputs": {}}})", i));
  client.Send(requests);
  for (int i = 0; i < kPipelined; ++i) ASSERT_EQ(client.Receive().body, fmt::format(R"({{"outputs":{}.0}})", i));

  const std::string tensor = ProtoFromText("TensorProto", "dtype: DT_STRING") + ProtoWriter().Bytes(8, tag).Take();
  const GrpcReply reply =
      GrpcClient(Target(), anonymous_)
          .Call(kPredictMethod, PredictRequest("pair") + ProtoWriter().Entry(2, "tag", tensor).Take());
  EXPECT_NE(reply.bytes.find(tag), std::string::npos) << reply;
}

TEST_F(Tls, AClientThatLeavesEndsItsRun) {
  Replace("ssl", SslConfigText(pair_));
  Start({"--ssl_config_file=ssl", "--rest_api_enable_tls", "--rest_api_timeout_in_ms=0"});
  const auto shows = [&](std::string_view part) {
    return Eventually(
        [&] { return HttpClient(rest_port_, anonymous_).Ask("/metrics").body.find(part) != std::string::npos; });
  };
  std::optional<HttpClient> client(std::in_place, rest_port_, anonymous_);
  client->Send(HttpRequest(kPredictRoute, kEndlessBody));
  EXPECT_TRUE(shows("\nplateau_requests_running 1"));
  client.reset();
  EXPECT_TRUE(shows("CANCELLED"));
}

TEST_F(Tls, AHandshakeThatNeverComesIsEnded) {
  Replace("ssl", SslConfigText(pair_));
  Start({"--ssl_config_file=ssl", "--rest_api_enable_tls", "--client_timeout_seconds=0.1"});
  HttpClient rest(rest_port_), grpc(grpc_port_);
  EXPECT_FALSE(rest.ReceiveMore());
  EXPECT_FALSE(grpc.ReceiveMore());
}

TEST_F(Tls, AHandshakeThatNeverComesDoesNotHoldUpTheDrain) {
  Replace("ssl", SslConfigText(pair_));
  Start({"--ssl_config_file=ssl", "--rest_api_enable_tls", "--client_timeout_seconds=1000",
         "--drain_timeout_seconds=1000"});
  const HttpClient rest(rest_port_), grpc(grpc_port_);
  EXPECT_EQ(Served(anonymous_), "gRPC REST");
  kill(server_->pid(), SIGTERM);
  EXPECT_EQ(ExitStatus(), 0);
}

}  // namespace
}  // namespace plateau::core
