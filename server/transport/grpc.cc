// gRPC through its generic service, which passes messages as bytes so that tensors are read in place.
#include <grpc/grpc.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <map>
#include <thread>
#include <utility>

#include "base/error.h"
#include "io/text.h"
#include "server/api/grpc_messages.h"
#include "server/api/inflate_body.h"
#include "server/transport/grpc_credentials.h"
#include "server/transport/transport.h"

namespace plateau::core {
namespace {

using Clock = std::chrono::system_clock;

constexpr int kMaxStreamsPerConnection = 256;
constexpr int kMaxReadBytes = 64 << 10;
constexpr auto kSweepPeriod = std::chrono::milliseconds(250);
// The first is the whole server. TensorFlow Serving reports the last two.
constexpr const char* kHealthNames[] = {"", "tensorflow.serving.PredictionService", "tensorflow.serving.ModelService",
                                        "PredictionService", "ModelService"};

int ToMillis(double seconds) { return static_cast<int>(std::min<double>(1000 * seconds, INT32_MAX)); }

// gRPC does not say whether a message is compressed, so this looks at its first bytes. No valid request starts with
// gzip's header, which is not valid protobuf, or with zlib's, which would be a field numbered 15.
Compression CompressionOf(std::string_view message) {
  if (message.starts_with("\x1f\x8b")) return Compression::kGzip;
  const bool is_zlib =
      message.size() > 1 && message[0] == 0x78 && (0x7800 + static_cast<uint8_t>(message[1])) % 31 == 0;
  return is_zlib ? Compression::kZlib : Compression::kNone;
}

// gRPC writes the peer as a URI, with an IPv4 address that came over IPv6 in its plain form.
bool IsOnThisMachine(std::string_view peer) {
  return peer.starts_with("ipv4:127.") || peer.starts_with("ipv6:[::1]") || peer.starts_with("ipv6:%5B::1%5D") ||
         peer.starts_with("unix:") || peer.starts_with("unix-abstract:");
}

// The user's arguments take the place of ours.
std::map<std::string, std::string> ChannelArguments(const ServerOptions& options) {
  const Limits& limits = options.limits;
  std::map<std::string, std::string> arguments = options.grpc.channel_arguments;
  const std::pair<const char*, int> kOurs[] = {
      {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, static_cast<int>(std::min<size_t>(limits.body_bytes, INT32_MAX))},
      {GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxStreamsPerConnection},
      // A connection keeps a buffer for its next read, which would otherwise grow with its largest request.
      {GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, kMaxReadBytes},
      {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, ToMillis(limits.client_seconds)},
      {GRPC_ARG_MAX_CONNECTION_IDLE_MS, ToMillis(limits.idle_seconds)},
      // Pings find the clients that vanished in the middle of a call.
      {GRPC_ARG_KEEPALIVE_TIME_MS, ToMillis(limits.idle_seconds)},
      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, ToMillis(limits.client_seconds)}};
  for (const auto& [key, value] : kOurs) arguments.emplace(key, std::to_string(value));
  // gRPC would inflate all of a message, to a thousand times its size, before it applied the limit.
  arguments[GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION] = "0";
  return arguments;
}

// The calls that gRPC has open, and until when each may wait for its client. Safe on any thread.
class OpenCalls {
 public:
  explicit OpenCalls(const Limits& limits) : patience_ns_(SecondsToNanos(limits.client_seconds)) {}

  void WaitForClient(grpc::CallbackServerContext& call) { Set(call, MonotonicNanos() + patience_ns_); }
  void WaitForWorker(grpc::CallbackServerContext& call) { Set(call, Call::kNoDeadline); }
  void Remove(grpc::CallbackServerContext& call) {
    const std::lock_guard lock(mutex_);
    deadlines_.erase(&call);
  }
  size_t size() const {
    const std::lock_guard lock(mutex_);
    return deadlines_.size();
  }

 private:
  void Set(grpc::CallbackServerContext& call, int64_t deadline_ns) {
    const std::lock_guard lock(mutex_);
    deadlines_[&call] = deadline_ns;
  }

  // gRPC tells a reactor of the cancellation on a thread of its own, so the lock may be held.
  void CancelLateCalls(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (std::condition_variable_any timer; !stop.stop_requested();) {
      timer.wait_for(lock, stop, kSweepPeriod, [] { return false; });
      const int64_t now = MonotonicNanos();
      for (const auto& [call, deadline_ns] : deadlines_) {
        if (now >= deadline_ns) call->TryCancel();
      }
    }
  }

  const int64_t patience_ns_;
  mutable std::mutex mutex_;
  std::map<grpc::CallbackServerContext*, int64_t> deadlines_;
  std::jthread sweeper_{[this](const std::stop_token& stop) { CancelLateCalls(stop); }};
};

// One unary call. It deletes itself once gRPC is done with it, which is never before it has been finished.
class Reactor final : public grpc::ServerGenericBidiReactor {
 public:
  Reactor(grpc::GenericCallbackServerContext& context, Dispatcher& dispatcher, OpenCalls& open_calls,
          const Limits& limits, bool any_client_may_reload)
      : context_(context),
        dispatcher_(dispatcher),
        open_calls_(open_calls),
        max_body_bytes_(limits.body_bytes),
        call_(std::make_shared<Call>(Protocol::kGrpc, dispatcher.account())) {
    open_calls_.WaitForClient(context_);
    const std::optional<Method> method = FindGrpcMethod(context.method());
    if (!method) {
      Send(Reply::Of(Unimplemented("there is no method {}", Excerpt(context.method()))));
      return;
    }
    call_->method = *method;
    if (const Clock::duration left = context.deadline() - Clock::now(); left < std::chrono::years(1)) {
      call_->deadline_ns = MonotonicNanos() + std::chrono::nanoseconds(left).count();
    }
    call_->finish = [this](Reply reply) { Send(std::move(reply)); };
    if (const size_t most_calls = limits.connections + dispatcher_.capacity(); open_calls_.size() > most_calls) {
      dispatcher_.Refuse(*call_, ResourceExhausted("the server is overloaded: it has {} open calls", most_calls));
    } else if (*method == Method::kReloadConfig && !any_client_may_reload && !IsOnThisMachine(context.peer())) {
      dispatcher_.Refuse(*call_, PermissionDenied("a reload can load any path, so it needs loopback, a Unix socket, "
                                                  "client_verify or --allow_remote_config_reload"));
    } else {
      StartRead(&message_);
    }
  }

  void OnReadDone(bool ok) override {
    // Finishing the call may delete this.
    const std::shared_ptr<Call> call = call_;
    Dispatcher& dispatcher = dispatcher_;
    open_calls_.WaitForWorker(context_);
    try {
      std::vector<grpc::Slice> slices;
      if (!ok || !message_.Dump(&slices).ok()) throw InvalidArgument("the call has no request");
      // A channel argument can lift gRPC's own limit.
      if (message_.Length() > max_body_bytes_)
        throw ResourceExhausted("the message is over the limit of {} bytes", max_body_bytes_);
      call->body.reserve(message_.Length());
      for (const grpc::Slice& slice : slices)
        call->body.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
      message_.Clear();
      if (const Compression compression = CompressionOf(call->body); compression != Compression::kNone) {
        InflateBody(compression, call->body, max_body_bytes_, Code::kResourceExhausted, call->account())
            .swap(call->body);
      }
      call->model = ReadModelSpec(*call);
    } catch (...) {
      return dispatcher.Refuse(*call, CurrentError());
    }
    dispatcher.Submit(call);
    dispatcher.Wake();
  }

  // Also when the deadline passes.
  void OnCancel() override {
    call_->cancelled = true;
    dispatcher_.Withdraw(*call_);
  }

  void OnDone() override {
    open_calls_.Remove(context_);
    delete this;
  }

 private:
  void Send(Reply reply) {
    open_calls_.WaitForClient(context_);
    if (reply.code != Code::kOk) return Finish({static_cast<grpc::StatusCode>(reply.code), reply.body});
    // The slice owns the reply, and so its charge, until the last byte has left.
    auto* owned = new Reply(std::move(reply));
    grpc::Slice slice(
        owned->body.data(), owned->body.size(), [](void* sent) { delete static_cast<Reply*>(sent); }, owned);
    message_ = grpc::ByteBuffer(&slice, 1);
    StartWriteAndFinish(&message_, {}, grpc::Status::OK);
  }

  grpc::CallbackServerContext& context_;
  Dispatcher& dispatcher_;
  OpenCalls& open_calls_;
  const size_t max_body_bytes_;
  const std::shared_ptr<Call> call_;
  grpc::ByteBuffer message_;  // The request, and then the response.
};

// gRPC has no limit on connections, and does not tell when it closes one. But a socket is still open as long as its
// descriptor leads to the same inode.
class OpenSockets {
 public:
  bool TryAdd(int descriptor, size_t limit) {
    const std::lock_guard lock(mutex_);
    inodes_.erase(descriptor);
    if (inodes_.size() >= limit) {
      std::erase_if(inodes_, [](const auto& socket) { return InodeOf(socket.first) != socket.second; });
    }
    return inodes_.size() < limit && inodes_.emplace(descriptor, InodeOf(descriptor)).second;
  }

 private:
  static ino_t InodeOf(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
  }

  std::mutex mutex_;
  std::map<int, ino_t> inodes_;
};

class GrpcTransport final : public Transport, private grpc::CallbackGenericService {
 public:
  GrpcTransport(Dispatcher& dispatcher, const ServerOptions& options, const Certificates* certificates)
      : dispatcher_(dispatcher),
        limits_(options.limits),
        any_client_may_reload_(options.grpc.allows_remote_reload ||
                               (certificates != nullptr && certificates->Current()->config.verifies_clients)),
        credentials_(MakeGrpcCredentials(certificates)) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    builder.RegisterCallbackGenericService(this);
    // For the messages that are still arriving, which gRPC holds itself.
    builder.SetResourceQuota(grpc::ResourceQuota().Resize(limits_.request_memory));
    for (const auto& [key, text] : ChannelArguments(options)) {
      int number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      const bool is_number = error == std::errc() && end == text.data() + text.size();
      is_number ? builder.AddChannelArgument(key, number) : builder.AddChannelArgument(key, text);
    }
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials_);
    server_ = builder.BuildAndStart();
    if (!server_) throw Internal("gRPC did not start");
    SetHealth(true);
  }
  ~GrpcTransport() override {
    Drain(0);
    // Shutdown alone would wait until the deadline for watchers of the health service, and for idle clients.
    const std::chrono::milliseconds grace(ToMillis(kDrainGraceSeconds));
    for (bool was_quiet = open_calls_.size() == 0; shutdown_.wait_for(grace) != std::future_status::ready;) {
      const bool quiet = open_calls_.size() == 0;
      if (std::exchange(was_quiet, quiet) && quiet) grpc_server_cancel_all_calls(server_->c_server());
    }
  }

  void Adopt(int descriptor) override {
    if (sockets_.TryAdd(descriptor, limits_.connections)) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection{.fd = descriptor};
      acceptor_->HandleNewConnection(&connection);
    } else {
      close(descriptor);
    }
  }

  void Drain(int64_t deadline_ns) override {
    if (shutdown_.valid()) return;
    SetHealth(false);
    const auto left = std::chrono::nanoseconds(std::max<int64_t>(0, deadline_ns - MonotonicNanos()));
    shutdown_ = std::async(std::launch::async, [this, deadline = Clock::now() + left] { server_->Shutdown(deadline); });
  }

 private:
  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext* context) override {
    return new Reactor(*context, dispatcher_, open_calls_, limits_, any_client_may_reload_);
  }

  void SetHealth(bool serving) {
    for (const char* name : kHealthNames) server_->GetHealthCheckService()->SetServingStatus(name, serving);
  }

  Dispatcher& dispatcher_;
  const Limits& limits_;
  const bool any_client_may_reload_;
  const std::shared_ptr<grpc::ServerCredentials> credentials_;
  OpenSockets sockets_;
  OpenCalls open_calls_{limits_};
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::future<void> shutdown_;
};

}  // namespace

void ConfigureGrpc() {
  // With this experiment, which gRPC 1.51 has on, a connection ignores the limit on its read buffer.
  if (grpc::Version().starts_with("1.51.")) setenv("GRPC_EXPERIMENTS", "-tcp_read_chunks", /*replace=*/0);
}

std::unique_ptr<Transport> StartGrpc(Dispatcher& dispatcher, const ServerOptions& options,
                                     const Certificates* certificates) {
  return std::make_unique<GrpcTransport>(dispatcher, options, certificates);
}

}  // namespace plateau::core
