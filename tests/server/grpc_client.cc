#include "tests/server/grpc_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <future>

namespace plateau::core {

struct GrpcClient::Stub {
  explicit Stub(const std::shared_ptr<grpc::Channel>& channel) : channel(channel), generic(channel) {}

  std::shared_ptr<grpc::Channel> channel;
  grpc::GenericStub generic;
};

GrpcClient::GrpcClient(int port, Compression compression)
    : GrpcClient("ipv4:127.0.0.1:" + std::to_string(port), std::nullopt, compression) {}

GrpcClient::GrpcClient(const std::string& target, const std::optional<ClientTls>& tls, Compression compression) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  if (tls) arguments.SetSslTargetNameOverride("localhost");
  if (compression != Compression::kNone) {
    arguments.SetCompressionAlgorithm(compression == Compression::kGzip ? GRPC_COMPRESS_GZIP : GRPC_COMPRESS_DEFLATE);
  }
  const auto credentials = tls ? grpc::SslCredentials({tls->authority, tls->own.key, tls->own.certificate})
                               : grpc::InsecureChannelCredentials();
  stub_ = std::make_unique<Stub>(grpc::CreateCustomChannel(target, credentials, arguments));
}

GrpcClient::~GrpcClient() = default;

bool GrpcClient::connected() const { return stub_->channel->GetState(false) == GRPC_CHANNEL_READY; }

GrpcReply GrpcClient::Call(const std::string& method, std::string_view request, double timeout_seconds) const {
  grpc::ClientContext context;
  if (timeout_seconds > 0) {
    context.set_deadline(std::chrono::system_clock::now() +
                         std::chrono::milliseconds(static_cast<int64_t>(1000 * timeout_seconds)));
  }
  const grpc::Slice slice(request.data(), request.size());
  const grpc::ByteBuffer sent(&slice, 1);
  grpc::ByteBuffer received;
  const auto done = std::make_shared<std::promise<grpc::Status>>();
  stub_->generic.UnaryCall(&context, method, {}, &sent, &received,
                           [done](const grpc::Status& status) { done->set_value(status); });
  const grpc::Status status = done->get_future().get();
  grpc::Slice whole;
  if (!status.ok() || !received.DumpToSingleSlice(&whole).ok()) {
    return {static_cast<Code>(status.error_code()), status.error_message()};
  }
  return {Code::kOk, std::string(whole.begin(), whole.end())};
}

GrpcReply GrpcClient::Stall(const std::string& method) const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(1));
  grpc::CompletionQueue queue;
  const auto wait = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok);
  };
  grpc::Status status;
  const auto call = stub_->generic.PrepareCall(&context, method, &queue);
  call->StartCall(&context);
  wait();
  call->Finish(&status, &context);
  wait();
  return {static_cast<Code>(status.error_code()), status.error_message()};
}

}  // namespace plateau::core
