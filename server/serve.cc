#include "server/serve.h"

#include <google/protobuf/stubs/logging.h>
#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <list>
#include <optional>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "server/api/grpc_messages.h"
#include "server/models/loader.h"
#include "server/transport/listener.h"
#include "server/transport/transport.h"
#include "session/process.h"

namespace plateau::core {
namespace {

// A library may not do these, but the server owns its process.
void ConfigureProcess() {
  MakeMallocReturnLargeBlocks();
  google::protobuf::SetLogHandler(nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

// From its construction on, SIGTERM and SIGINT wait to be asked for. Threads that start later inherit that.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  bool ArriveWithin(const timespec& pause) const { return sigtimedwait(&signals_, nullptr, &pause) > 0; }
  // The next one ends the process at once.
  void Release() const { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

 private:
  sigset_t signals_;
};

// A transport, and the thread that brings it connections.
class OpenPort {
 public:
  OpenPort(std::string_view protocol, Listener& listener, std::unique_ptr<Transport> transport, bool ready)
      : listener_(listener), transport_(std::move(transport)) {
    if (ready) SetReady();
    listener_.Listen();
    acceptor_ = std::thread([this] {
      for (int connection = 0; (connection = listener_.Accept()) >= 0;) transport_->Adopt(connection);
    });
    LogInfo(fmt::format("serving {} on {}", protocol, listener_.address()));
  }
  OpenPort(const OpenPort&) = delete;
  OpenPort& operator=(const OpenPort&) = delete;
  ~OpenPort() { StopAccepting(); }

  void SetReady() { transport_->SetReady(); }
  void Drain(int64_t deadline_ns) {
    StopAccepting();
    transport_->Drain(deadline_ns);
  }

 private:
  void StopAccepting() {
    listener_.Shut();
    if (acceptor_.joinable()) acceptor_.join();
  }

  Listener& listener_;
  std::unique_ptr<Transport> transport_;
  std::thread acceptor_;
};

// Returns false if a signal comes first.
bool WaitForModels(const Catalog& catalog, const StopSignals& signals) {
  while (!catalog.ServesEveryModel()) {
    if (signals.ArriveWithin({.tv_nsec = 50'000'000})) return false;
  }
  return true;
}

}  // namespace

void Serve(const ServerOptions& options) {
  ConfigureProcess();
  const std::string metrics_route =
      options.monitoring_config_file.empty() ? "" : ReadMetricsRoute(options.monitoring_config_file);
  std::optional<Listener> grpc_listener, rest_listener;
  if (options.grpc_port != 0) grpc_listener.emplace(options.host, options.grpc_port);
  if (options.rest_port != 0) rest_listener.emplace(options.host, options.rest_port);

  Catalog catalog;
  Loader loader(options.load, catalog, ReplayWarmUpRequests);
  const bool ready = catalog.ServesEveryModel();
  if (!ready) {
    if (options.load.folder_poll_seconds <= 0) throw NotFound("a model has no version, and folders are not polled");
    LogWarning("not ready: waiting until every model has a version");
  }

  const StopSignals signals;
  loader.StartWatching();
  const Limits& limits = options.limits;
  Dispatcher dispatcher(catalog, limits);
  std::list<OpenPort> ports;
  if (grpc_listener) ports.emplace_back("gRPC", *grpc_listener, StartGrpc(dispatcher, limits), ready);
  if (rest_listener) ports.emplace_back("REST", *rest_listener, StartHttp(dispatcher, limits, metrics_route), ready);

  // Once ready, it stays so. Otherwise one bad model in a shared config file would take every replica out of service.
  if (WaitForModels(catalog, signals)) {
    for (OpenPort& port : ports) port.SetReady();
    // The buffers of gRPC and of connections are outside the ledger, so the janitor cannot tell when a burst is over.
    while (!signals.ArriveWithin({.tv_sec = 5})) malloc_trim(0);
  }
  signals.Release();
  LogInfo("draining");
  const int64_t deadline_ns = MonotonicNanos() + SecondsToNanos(limits.drain_seconds);
  for (OpenPort& port : ports) port.Drain(deadline_ns);
}

}  // namespace plateau::core
