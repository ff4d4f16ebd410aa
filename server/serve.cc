#include "server/serve.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <memory>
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

// Changes process-wide settings. The library must not do that, but the server owns its process.
void ConfigureProcess() {
  MakeMallocReturnLargeBlocks();
  ConfigureGrpc();
  std::signal(SIGPIPE, SIG_IGN);
  // Ends the process on a signal that comes while no drain is possible. A handler is needed because the kernel ignores
  // a signal's default action for the first process of a container.
  if (getpid() == 1) {
    for (const int number : {SIGTERM, SIGINT}) std::signal(number, [](int caught) { _exit(128 + caught); });
  }
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

// Blocks SIGTERM and SIGINT, so that the server can poll for them. Threads that start later inherit the mask.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  bool ArriveWithin(const timespec& pause) const { return sigtimedwait(&signals_, nullptr, &pause) > 0; }
  // Unblocks the signals, so that the next one ends the process at once.
  void Release() const { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

 private:
  sigset_t signals_;
};

// The thread that brings a listener's connections to a transport.
class OpenPort {
 public:
  OpenPort(Listener& listener, Transport& transport) : listener_(listener) {
    listener_.Listen();
    acceptor_ = std::thread([&listener, &transport] {
      for (int connection = 0; (connection = listener.Accept()) >= 0;) transport.Adopt(connection);
    });
  }
  OpenPort(const OpenPort&) = delete;
  OpenPort& operator=(const OpenPort&) = delete;
  ~OpenPort() {
    listener_.Shut();
    acceptor_.join();
  }

 private:
  Listener& listener_;
  std::thread acceptor_;
};

void ThrowIfHopeless(const Catalog& catalog, const LoadOptions& options) {
  for (const auto& [name, model] : catalog.Snapshot()) {
    // Without polling, no new version can appear, so the server waits only for a limited number of retries.
    const bool is_stuck = options.folder_poll_seconds <= 0 && (model.statuses.empty() || options.max_retries < 0);
    if (!model.available.empty() || !(model.has_given_up || is_stuck)) continue;
    Error error = model.problem.value_or(NotFound("it has no version"));
    error.Prepend(fmt::format("model '{}' cannot be served", name));
    throw std::move(error);
  }
}

// Returns false if a signal comes first.
bool WaitForModels(const Catalog& catalog, const LoadOptions& options, const StopSignals& signals) {
  for (bool is_first = true; !catalog.ServesEveryModel(); is_first = false) {
    ThrowIfHopeless(catalog, options);
    if (is_first) LogWarning("the ports stay closed until every model has a version");
    if (signals.ArriveWithin({.tv_nsec = 50'000'000})) return false;
  }
  return true;
}

// Logs the same words as TensorFlow Serving, because start-up scripts wait for them.
void Announce(const ServerOptions& options, const Listener& listener, Protocol protocol) {
  const bool is_rest = protocol == Protocol::kRest;
  if (options.as_tensorflow_model_server) {
    LogInfo(fmt::format("{}{}{} ...", is_rest ? "Exporting HTTP/REST API at:" : "Running gRPC ModelServer at ",
                        listener.address() == options.grpc.socket_path ? "UNIX socket " : "", listener.address()));
  } else {
    LogInfo(fmt::format("serving {} on {}", is_rest ? "REST" : "gRPC", listener.address()));
  }
}

void WaitForStop(const StopSignals& signals, Certificates* certificates) {
  constexpr int kSecondsBetweenTrims = 5;
  for (int64_t seconds = 1; !signals.ArriveWithin({.tv_sec = 1}); ++seconds) {
    if (certificates != nullptr) certificates->Refresh();
    // The buffers of gRPC and of connections are outside the ledger, so the janitor cannot tell when a burst is over.
    if (seconds % kSecondsBetweenTrims == 0) malloc_trim(0);
  }
}

}  // namespace

void Serve(const ServerOptions& options) {
  ConfigureProcess();
  std::unique_ptr<Certificates> certificates;
  if (!options.ssl_config_file.empty()) certificates = std::make_unique<Certificates>(options.ssl_config_file);
  if (certificates && options.rest.port != 0 && !options.rest.tls)
    LogWarning("REST has no TLS, and asks for no certificate; --rest_api_enable_tls changes that");
  std::list<Listener> grpc_listeners, rest_listeners;
  if (options.grpc.port != 0) grpc_listeners.emplace_back(options.host, options.grpc.port);
  if (!options.grpc.socket_path.empty()) grpc_listeners.emplace_back(options.grpc.socket_path);
  if (options.rest.port != 0) rest_listeners.emplace_back(options.host, options.rest.port);

  Catalog catalog;
  Loader loader(options.load, catalog, ReplayWarmUpRequests);
  const StopSignals signals;
  loader.StartWatching();
  // Once the ports are open they stay open. Otherwise one bad model in a shared config file would take every replica
  // out of service.
  if (!WaitForModels(catalog, options.load, signals)) return;

  Dispatcher dispatcher(catalog, loader, options);
  std::list<std::unique_ptr<Transport>> transports;
  std::list<OpenPort> ports;
  const auto open = [&](std::list<Listener>& listeners, Protocol protocol, std::unique_ptr<Transport> transport) {
    Transport& kept = *transports.emplace_back(std::move(transport));
    for (Listener& listener : listeners) {
      ports.emplace_back(listener, kept);
      Announce(options, listener, protocol);
    }
  };
  if (!grpc_listeners.empty())
    open(grpc_listeners, Protocol::kGrpc, StartGrpc(dispatcher, options, certificates.get()));
  if (!rest_listeners.empty())
    open(rest_listeners, Protocol::kRest,
         StartHttp(dispatcher, options, options.rest.tls ? certificates.get() : nullptr));

  WaitForStop(signals, certificates.get());
  signals.Release();
  LogInfo("draining");
  ports.clear();
  const int64_t deadline_ns = MonotonicNanos() + SecondsToNanos(options.limits.drain_seconds);
  for (const auto& transport : transports) transport->Drain(deadline_ns);
  // gRPC waits for the answer to a reload even past the deadline, and that answer needs the dispatcher.
  loader.Stop();
}

}  // namespace plateau::core
