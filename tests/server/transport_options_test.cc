#include "base/error.h"
#include "format/proto_writer.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class TransportOptions : public ServerFixture {
 protected:
  void SetUp() override { AddVersion(2); }
};

TEST_F(TransportOptions, AUnixSocketReplacesAStaleOneAndGoesWithTheServer) {
  Start({"--grpc_socket_path=socket"});
  server_.reset();
  ASSERT_TRUE(fs::is_socket("socket"));
  program_ = Program::kOriginal;
  Start({"--grpc_socket_path=socket", "--port=0"});
  EXPECT_THAT(Log(), HasSubstr("Running gRPC ModelServer at UNIX socket socket"));
  EXPECT_EQ(GrpcClient("unix:socket").Call(kPredictMethod, PredictRequest()).code, Code::kOk);
  TearDown();
  EXPECT_FALSE(fs::exists("socket"));
}

TEST_F(TransportOptions, AUnixSocketSparesAFile) {
  Replace("notes", "text");
  Launch({"--grpc_socket_path=notes"});
  EXPECT_EQ(ExitStatus(), 3);
  EXPECT_EQ(fs::file_size("notes"), 4);
}

TEST_F(TransportOptions, AConnectionEndsAtItsAgeAndTheClientComesBack) {
  Start({"--grpc_channel_arguments=grpc.max_connection_age_ms=500"});
  const GrpcClient client(grpc_port_);
  EXPECT_EQ(client.Call(kPredictMethod, PredictRequest()).code, Code::kOk);
  EXPECT_TRUE(Eventually([&] { return !client.connected(); }));
  EXPECT_EQ(client.Call(kPredictMethod, PredictRequest()).code, Code::kOk);
}

TEST_F(TransportOptions, NoChannelArgumentLiftsTheBodyLimit) {
  const std::string large = PredictRequest() + ProtoWriter().Bytes(9, std::string(2 << 20, ' ')).Take();
  for (const std::string arguments :
       {"grpc.max_connection_age_ms=600000", "grpc.max_receive_message_length=-1,grpc.per_message_decompression=1"}) {
    Start({"--max_body_size=1MiB", "--grpc_channel_arguments=" + arguments});
    for (const Compression compression : {Compression::kNone, Compression::kGzip})
      EXPECT_EQ(GrpcClient(grpc_port_, compression).Call(kPredictMethod, large).code, Code::kResourceExhausted);
    TearDown();
  }
}

TEST_F(TransportOptions, TensorContent) {
  Start({"--enable_serialization_as_tensor_content"});
  const GrpcClient client(grpc_port_);
  const std::string tag = ProtoFromText("TensorProto", "dtype: DT_STRING string_val: 'a'");
  const std::string request = PredictRequest("pair") + ProtoWriter().Entry(2, "tag", tag).Take();
  const auto output = [&](std::string_view key) {
    const GrpcReply reply = client.Call(kPredictMethod, request + ProtoWriter().Bytes(3, key).Take());
    return std::string(MapEntry(FindBytes(reply.bytes, 1)).value);
  };
  const float two = 2;
  EXPECT_EQ(FindBytes(output("y"), 4), std::string_view(reinterpret_cast<const char*>(&two), sizeof(two)));
  EXPECT_EQ(FindBytes(output("y"), 5), "");
  EXPECT_EQ(FindBytes(output("tag"), 8), "a");  // Strings stay in string_val.
}

TEST_F(TransportOptions, CorsHeadersComeOnlyWithTheFlag) {
  const std::string preflight =
      fmt::format("OPTIONS {} HTTP/1.1\r\nOrigin: https://example.com\r\n\r\n", kPredictRoute);
  for (const bool is_on : {false, true}) {
    Start({fmt::format("--rest_api_enable_cors_support={}", is_on)});
    HttpClient client(rest_port_);
    const std::pair<std::string, int> kCases[] = {{preflight, 200},
                                                  {HttpRequest(kPredictRoute, R"({"inputs": 1})"), 200},
                                                  {HttpRequest("/v1/models/n"), 404},
                                                  {"OPTIONS / HTTP/1.1\r\n\r\n", 400}};
    for (const auto& [request, status] : kCases) {
      EXPECT_EQ(client.Send(request).Receive().status, status);
      for (const char* header : {"Origin: *\r\n", "Methods: POST, GET\r\n", "Headers: Content-Type\r\n"})
        EXPECT_EQ(client.head().find(std::string("Access-Control-Allow-") + header) != std::string::npos, is_on);
    }
    TearDown();
  }
}

}  // namespace
}  // namespace plateau::core
