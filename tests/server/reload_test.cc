#include <csignal>
#include <future>

#include "base/error.h"
#include "format/proto_writer.h"
#include "tests/server/own_network.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

constexpr char kReloadMethod[] = "/tensorflow.serving.ModelService/HandleReloadConfigRequest";

// Each model is in the folder of its name.
std::string Listing(const std::vector<std::string>& names) {
  ProtoWriter list;
  for (const std::string& name : names)
    list.Bytes(1, ProtoWriter().Bytes(1, name).Bytes(2, name).Bytes(4, "tensorflow").bytes());
  return ProtoWriter().Bytes(1, ProtoWriter().Bytes(1, list.bytes()).bytes()).Take();
}

class Reload : public ServerFixture {
 protected:
  void SetUp() override {
    AddVersion(1);
    Replace("n/4/saved_model.pb", ScalingModel(4));
  }

  GrpcReply AddFrom(const std::string& host, const std::optional<ClientTls>& tls = std::nullopt) const {
    return GrpcClient(fmt::format("{}:{}", host, grpc_port_), tls).Call(kReloadMethod, Listing({"m", "n"}));
  }

  const std::string outer_ = fmt::format("ipv4:{}", kOuterAddress);
};

TEST_F(Reload, ReplacesTheListBeforeItAnswers) {
  Start();
  const GrpcClient client(grpc_port_);
  const GrpcReply reply = client.Call(kReloadMethod, Listing({"n"}));
  EXPECT_EQ(reply.code, Code::kOk);
  EXPECT_EQ(reply.bytes, ProtoWriter().Bytes(1, "").Take());
  EXPECT_EQ(ServingVersion("n"), 4);
  EXPECT_EQ(ServingVersion(), 0);
  EXPECT_EQ(client.Call(kReloadMethod, Listing({})).code, Code::kOk);
  EXPECT_EQ(ServingVersion("n"), 0);
  EXPECT_TRUE(Eventually([&] { return Metric("plateau_memory_bytes") == 0; }));
}

TEST_F(Reload, ABadRequestChangesNothingAndIsCounted) {
  Start();
  const GrpcClient client(grpc_port_);
  EXPECT_THAT(client.Call(kReloadMethod, ""), IsGrpcError(Code::kInvalidArgument, "model_config_list"));
  EXPECT_THAT(client.Call(kReloadMethod, "\x0a\x7f"), IsGrpcError(Code::kInvalidArgument, "not a ReloadConfigRequest"));
  EXPECT_THAT(client.Call(kReloadMethod, Listing({"n", "n"})), IsGrpcError(Code::kInvalidArgument, "twice"));
  EXPECT_EQ(ServingVersion(), 1);
  EXPECT_EQ(Metric("plateau_rejected_configs_total"), 3);
}

TEST_F(Reload, AModelThatDoesNotLoadIsTheAnswerAndStaysListed) {
  Start();
  EXPECT_THAT(GrpcClient(grpc_port_).Call(kReloadMethod, Listing({"m", "late"})),
              IsGrpcError(Code::kNotFound, "model 'late' is listed, but not served"));
  EXPECT_EQ(Ask("/readyz").status, 200);
  Replace("late/7/saved_model.pb", ScalingModel(7));
  EXPECT_TRUE(Eventually([&] { return ServingVersion("late") == 7; }));
}

TEST_F(Reload, IsTakenOverAUnixSocket) {
  Start({"--grpc_socket_path=socket"});
  EXPECT_THAT(GrpcClient("unix:socket").Call(kReloadMethod, Listing({"n"})), IsGrpcError(Code::kOk, ""));
  EXPECT_EQ(ServingVersion("n"), 4);
}

TEST_F(Reload, IsTakenOverIpv6Loopback) {
  if (!HasIpv6Loopback()) GTEST_SKIP() << "there is no IPv6 here";
  Start({"--host=::1"});
  EXPECT_THAT(AddFrom("ipv6:[::1]"), IsGrpcError(Code::kOk, ""));
}

TEST_F(Reload, IsRefusedFromAnotherAddress) {
  InOwnNetwork(kCheckout, [&] {
    Start({HasIpv6Loopback() ? "--host=::" : "--host=0.0.0.0"});
    EXPECT_THAT(AddFrom(outer_), IsGrpcError(Code::kPermissionDenied, "--allow_remote_config_reload"));
    EXPECT_EQ(ServingVersion("n"), 0);
    EXPECT_EQ(AddFrom("ipv4:127.0.0.1").code, Code::kOk);
  });
}

TEST_F(Reload, AFlagOpensIt) {
  InOwnNetwork(kCheckout, [&] {
    Start({"--host=0.0.0.0", "--allow_remote_config_reload"});
    EXPECT_EQ(AddFrom(outer_).code, Code::kOk);
    EXPECT_EQ(ServingVersion("n"), 4);
  });
}

TEST_F(Reload, OnlyAVerifiedCertificateOpensIt) {
  InOwnNetwork(kCheckout, [&] {
    const KeyPair authority = MakeAuthority("test"), pair = MakeSignedPair(authority);
    const ClientTls known{authority.certificate, MakeSignedPair(authority)};
    Replace("ssl", SslConfigText(pair));
    Start({"--host=0.0.0.0", "--ssl_config_file=ssl"});
    EXPECT_EQ(AddFrom(outer_, known).code, Code::kPermissionDenied);
    TearDown();
    Replace("ssl", SslConfigText(pair, authority.certificate));
    Start({"--host=0.0.0.0", "--ssl_config_file=ssl"});
    EXPECT_EQ(AddFrom(outer_, ClientTls{authority.certificate}).code, Code::kUnavailable);
    EXPECT_EQ(AddFrom(outer_, known).code, Code::kOk);
  });
}

TEST_F(Reload, OneThatNeverEndsDoesNotHoldUpTheDrain) {
  Replace("n/4/assets.extra/tf_serving_warmup_requests", WarmUpRecord(PredictRequest("endless")));
  Start({"--drain_timeout_seconds=1000"});
  auto loading = std::async(std::launch::async, [&] { return AddFrom("ipv4:127.0.0.1"); });
  EXPECT_TRUE(Eventually([&] { return Ask("/v1/models/n").body.find("LOADING") != std::string::npos; }));
  // This one waits behind it, though its caller has left.
  EXPECT_EQ(GrpcClient(grpc_port_).Call(kReloadMethod, Listing({"m"}), 0.2).code, Code::kDeadlineExceeded);
  kill(server_->pid(), SIGTERM);
  EXPECT_EQ(ExitStatus(), 0);
  EXPECT_THAT(loading.get(), IsGrpcError(Code::kUnavailable, "shutting down"));
}

}  // namespace
}  // namespace plateau::core
