// HTTP/1.1 on one thread, which only moves bytes: workers parse the JSON. Beast parses HTTP, and Asio waits on sockets.
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/status.hpp>
#include <unistd.h>

#include <array>
#include <deque>
#include <optional>
#include <thread>
#include <unordered_set>

#include "base/error.h"
#include "base/log.h"
#include "io/text.h"
#include "memory/byte_size.h"
#include "server/api/rest_messages.h"
#include "server/transport/http_parser.h"
#include "server/transport/http_stream.h"
#include "server/transport/transport.h"

namespace plateau::core {
namespace {

constexpr size_t kReadBytes = 16 << 10;
constexpr auto kIdleSweepPeriod = std::chrono::milliseconds(50);
constexpr double kLingerSeconds = 2;
// A connection over the limit stays open for this long, so that it can still be answered if it is a probe.
constexpr double kSurplusSeconds = 2;
constexpr size_t kMostSurplusConnections = 256;
constexpr std::string_view kCorsHeaders =
    "Access-Control-Allow-Origin: *\r\nAccess-Control-Allow-Methods: POST, GET\r\n"
    "Access-Control-Allow-Headers: Content-Type\r\n";
constexpr std::string_view kJson = "application/json", kMetricsText = "text/plain; version=0.0.4; charset=utf-8";

class Connection;

// What the connections share. Only the HTTP thread touches it.
struct Shared {
  Dispatcher& dispatcher;
  const Limits& limits;
  const RestOptions& options;
  const Certificates* const certificates;
  std::unordered_set<Connection*> connections;
  size_t admitted = 0;
  std::deque<Connection*> surplus;  // The open connections that are over the limit, oldest first.
  bool wake_is_posted = false;
  std::optional<int64_t> drain_start_ns;
  int64_t drain_deadline_ns = 0;
  // Last, since the handlers that it holds own connections. The hint says that one thread runs it.
  asio::io_context io{1};
};

// Serves one request at a time. It reads on while a request runs, which is how it learns that the client has left.
// Pending handlers own it, so it goes when its socket is closed and its call has finished.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Shared& shared, Socket socket)
      : shared_(shared),
        stream_(std::move(socket), shared.certificates),
        admitted_(shared.admitted < shared.limits.connections) {
    shared_.connections.insert(this);
    shared_.admitted += admitted_;
    if (!admitted_) shared_.surplus.push_back(this);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    shared_.connections.erase(this);
    shared_.admitted -= admitted_;
    if (!admitted_) std::erase(shared_.surplus, this);
  }

  void Start() {
    if (shared_.surplus.size() > kMostSurplusConnections) shared_.surplus.front()->Close();
    Enter(State::kHandshaking, Patience());
    stream_.Handshake([self = shared_from_this()](ErrorCode error) {
      if (error || self->state_ == State::kClosed) return self->Close();
      self->state_ = State::kIdle;
      self->Read();
    });
  }

  void CheckTime(int64_t now) {
    if (shared_.drain_start_ns) {
      const bool quiet = state_ <= State::kIdle && now >= *shared_.drain_start_ns + SecondsToNanos(kDrainGraceSeconds);
      if (quiet || now >= shared_.drain_deadline_ns) return Close();
    }
    if (now < deadline_ns_) return;
    if (state_ == State::kRunning) return shared_.dispatcher.Withdraw(*call_);
    if (!admitted_ && (state_ == State::kIdle || state_ == State::kReceiving)) return FailAsSurplus();
    if (state_ != State::kReceiving) return Close();
    Fail(408, fmt::format("the request did not arrive within {} s", shared_.limits.client_seconds));
  }

 private:
  enum class State { kHandshaking, kIdle, kReceiving, kRunning, kSending, kLingering, kClosed };

  double Patience() const {
    return admitted_ ? shared_.limits.client_seconds : std::min(kSurplusSeconds, shared_.limits.client_seconds);
  }

  void Enter(State state, double seconds) {
    state_ = state;
    deadline_ns_ = MonotonicNanos() + SecondsToNanos(seconds);
  }

  void Read() {
    // If a client pipelines far ahead of its replies, reading stops, and its data waits in the socket.
    if (reading_ || state_ == State::kClosed || unparsed_.size() > kMaxHeaderBytes) return;
    reading_ = true;
    stream_.ReadSome(asio::buffer(incoming_), [self = shared_from_this()](ErrorCode error, size_t size) {
      self->reading_ = false;
      if (error) return self->Close();
      if (self->state_ != State::kLingering) self->unparsed_.append(self->incoming_.data(), size);
      self->Parse();
      self->Read();
    });
  }

  void Parse() {
    // Some clients end a body with a line break that its length does not count (RFC 9112, section 2.2).
    if (state_ == State::kIdle) unparsed_.erase(0, unparsed_.find_first_not_of("\r\n"));
    if (state_ == State::kIdle && !unparsed_.empty()) {
      Enter(State::kReceiving, Patience());
      request_.emplace(shared_.dispatcher.account(), shared_.limits.body_bytes);
    }
    if (state_ != State::kReceiving) return;
    ErrorCode error;
    try {
      size_t used = 0;
      while (!error && used < unparsed_.size() && !request_->is_done()) {
        used += request_->put(asio::buffer(unparsed_) + used, error);
      }
      unparsed_.erase(0, used);
    } catch (...) {
      return Fail(429, CurrentError().message());
    }
    if (error == http::error::body_limit) {
      Fail(413, fmt::format("the body is over the limit of {}", BytesToString(shared_.limits.body_bytes)));
    } else if (error == http::error::header_limit ||
               (error == http::error::need_more && unparsed_.size() > kMaxHeaderBytes)) {
      Fail(431, fmt::format("the headers are over the limit of {}", BytesToString(kMaxHeaderBytes)));
    } else if (error && error != http::error::need_more) {
      Fail(400, "the request is not HTTP/1.1: " + error.message());
    } else if (request_->is_done()) {
      Route();
    } else if (request_->is_header_done() && !std::exchange(request_->awaits_body, true)) {
      AwaitBody();
    }
  }

  void AwaitBody() {
    if (!admitted_) return FailAsSurplus();
    try {
      ParseRestRoute(request_->verb, request_->path, *request_->call);
      if (request_->verb == "POST") request_->refusal = shared_.dispatcher.Overload(request_->call->model);
    } catch (const Error& error) {
      request_->refusal = error;
    }
    if (!request_->expects_continue) return;
    continuing_ = true;
    stream_.Write(asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")),
                  [self = shared_from_this()](ErrorCode, size_t) {
                    self->continuing_ = false;
                    if (self->state_ == State::kSending) self->WriteReply();
                  });
  }

  void Route() {
    keep_alive_ = request_->keep_alive() && admitted_;
    const std::string_view path = request_->path;
    const std::string_view verb = request_->verb == "HEAD" ? "GET" : std::string_view{request_->verb};
    if (verb == "GET") {
      if (path == "/livez") return Send(200, R"({"live":true})");
      if (path == "/readyz") {
        return shared_.drain_start_ns ? Send(503, ErrorJson("the server is shutting down"))
                                      : Send(200, R"({"ready":true})");
      }
      if (path == "/metrics" || path == "/monitoring/prometheus/metrics" || path == shared_.options.metrics_route) {
        return Send(200, shared_.dispatcher.RenderMetrics(), kMetricsText);
      }
    }
    if (verb == "OPTIONS") {
      return request_->has_web_origin ? Send(200, "")
                                      : Send(400, ErrorJson("Origin header is missing in CORS preflight"));
    }
    try {
      ParseRestRoute(verb, path, *request_->call);
    } catch (const Error& error) {
      return Send(Reply::Of(error));
    }
    // Probes of TensorFlow Serving ask for the status.
    if (!admitted_ && request_->call->method != Method::kStatus) return FailAsSurplus();
    Submit();
  }

  void Submit() {
    call_ = std::move(request_->call);
    const int64_t timeout_ms = shared_.limits.rest_timeout_ms;
    if (timeout_ms > 0) call_->deadline_ns = MonotonicNanos() + timeout_ms * 1'000'000;
    state_ = State::kRunning;
    deadline_ns_ = call_->deadline_ns;
    // The reference moves into the handler, so that no worker is ever the connection's last owner.
    call_->finish = [self = shared_from_this()](Reply reply) mutable {
      asio::io_context& io = self->shared_.io;
      asio::post(io, [self = std::move(self), reply = std::move(reply)]() mutable {
        self->call_ = nullptr;
        if (self->state_ == State::kRunning) self->Send(std::move(reply));
      });
    };
    if (request_->refusal) return shared_.dispatcher.Refuse(*call_, *request_->refusal);
    shared_.dispatcher.Submit(call_);
    // The wake-up is posted, so that it happens once, after the other ready sockets have been read.
    if (std::exchange(shared_.wake_is_posted, true)) return;
    asio::post(shared_.io, [&shared = shared_] {
      shared.wake_is_posted = false;
      shared.dispatcher.Wake();
    });
  }

  // For when the rest of the stream cannot be trusted, or is not wanted.
  void Fail(int status, std::string_view message) {
    keep_alive_ = false;
    Send(status, ErrorJson(message));
  }

  void FailAsSurplus() {
    Fail(429, fmt::format("the server has its limit of {} connections", shared_.limits.connections));
  }

  void Send(Reply reply) {
    body_charge_ = std::move(reply.charge);
    Send(HttpStatusOf(reply.code), reply.code == Code::kOk ? std::move(reply.body) : ErrorJson(reply.body));
  }

  void Send(int status, std::string body, std::string_view type = kJson) {
    keep_alive_ &= !shared_.drain_start_ns;
    const std::string_view connection = !keep_alive_          ? "Connection: close\r\n"
                                        : request_->is_http10 ? "Connection: keep-alive\r\n"
                                                              : "";
    const std::string_view reason = http::obsolete_reason(http::int_to_status(status));
    head_.clear();
    fmt::format_to(std::back_inserter(head_), "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}{}\r\n",
                   status, reason, type, body.size(), connection, shared_.options.cors ? kCorsHeaders : "");
    if (!request_ || request_->verb != "HEAD") body_ = std::move(body);
    request_.reset();
    Enter(State::kSending, shared_.limits.client_seconds);
    if (!continuing_) WriteReply();
  }

  void WriteReply() {
    stream_.Write(std::array{asio::buffer(head_), asio::buffer(body_)},
                  [self = shared_from_this()](ErrorCode error, size_t) { self->OnSent(error); });
  }

  void OnSent(ErrorCode error) {
    std::string().swap(body_);
    body_charge_ = {};
    if (error || state_ == State::kClosed) return Close();
    if (keep_alive_) {
      Enter(State::kIdle, shared_.limits.idle_seconds);
      Parse();
    } else {
      // Closing a socket with unread bytes resets it, and the client would lose the reply.
      stream_.socket().shutdown(Socket::shutdown_send, error);
      unparsed_.clear();
      Enter(State::kLingering, kLingerSeconds);
    }
    Read();
  }

  void Close() {
    if (std::exchange(state_, State::kClosed) == State::kClosed) return;
    ErrorCode ignored;
    stream_.socket().close(ignored);
    if (!admitted_) std::erase(shared_.surplus, this);
    if (!call_) return;
    call_->cancelled = true;
    shared_.dispatcher.Withdraw(*call_);
  }

  Shared& shared_;
  HttpStream stream_;
  const bool admitted_;
  State state_ = State::kIdle;
  int64_t deadline_ns_ = 0;  // When the current state times out.
  bool reading_ = false;
  bool continuing_ = false;  // A 100 Continue is being written, and the reply has to wait for that.
  bool keep_alive_ = false;

  std::array<char, kReadBytes> incoming_;
  std::string unparsed_;
  std::optional<RequestParser> request_;
  std::shared_ptr<Call> call_;  // While the dispatcher has it.
  std::string head_;
  std::string body_;
  Charge body_charge_;
};

class HttpTransport final : public Transport {
 public:
  HttpTransport(Dispatcher& dispatcher, const ServerOptions& options, const Certificates* certificates)
      : shared_{dispatcher, options.limits, options.rest, certificates} {
    Sweep();
    thread_ = std::thread([this] { Run(); });
  }
  ~HttpTransport() override {
    Drain(0);
    thread_.join();
  }

  void Adopt(int descriptor) override {
    asio::post(shared_.io, [this, descriptor] {
      Socket socket(shared_.io);
      ErrorCode error;
      socket.assign({AF_UNSPEC, 0}, descriptor, error);
      if (!socket.is_open()) return static_cast<void>(close(descriptor));
      socket.non_blocking(true, error);
      std::make_shared<Connection>(shared_, std::move(socket))->Start();
    });
  }

  void Drain(int64_t deadline_ns) override {
    asio::post(shared_.io, [this, deadline_ns] {
      if (shared_.drain_start_ns) return;
      shared_.drain_start_ns = MonotonicNanos();
      shared_.drain_deadline_ns = deadline_ns;
    });
  }

 private:
  void Run() {
    while (!shared_.io.stopped()) {
      try {
        shared_.io.run();
      } catch (...) {
        // The connection that threw is left to time out, and the other connections continue.
        LogError(fmt::format("REST: {}", CurrentError().what()));
      }
    }
  }

  // One timer for all, which is cheaper than one for each request. The thread ends when this stops setting it.
  void Sweep() {
    if (shared_.drain_start_ns && shared_.connections.empty()) return;
    timer_.expires_after(kIdleSweepPeriod);
    timer_.async_wait([this](ErrorCode) { Sweep(); });
    const int64_t now = MonotonicNanos();
    for (Connection* connection : shared_.connections) connection->CheckTime(now);
  }

  Shared shared_;
  asio::steady_timer timer_{shared_.io};
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Transport> StartHttp(Dispatcher& dispatcher, const ServerOptions& options,
                                     const Certificates* certificates) {
  return std::make_unique<HttpTransport>(dispatcher, options, certificates);
}

}  // namespace plateau::core
