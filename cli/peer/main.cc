// plateau-peer LIBRARY SOCKETS: runs a TensorFlow C library for `plateau verify` and `plateau soak --library`.
//
// It is a program of its own, with no shared C++ library, because TensorFlow comes with other versions of those that
// Plateau links. It also keeps the library's memory, and its crashes, apart from Plateau's.
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <thread>

#include "cli/peer/c_session.h"

namespace plateau::peer {
namespace {

class Server {
 public:
  explicit Server(std::string library_path) : library_path_(std::move(library_path)) {}

  void Serve(int socket) {
    for (Message request; request.Receive(socket) && Answer(request).Send(socket);) continue;
  }

 private:
  Message Answer(Message& request) {
    try {
      const int64_t kind = request.Take();
      return kind == kLoad ? Load(request) : kind == kExtend ? Extend(request) : Run(request);
    } catch (const Failure& failure) {
      return Message().Put(failure.code).PutText(failure.what()).Put(0);
    } catch (const std::exception& error) {
      return Message().Put(Failure::kInternal).PutText(error.what()).Put(0);
    }
  }

  Message Load(Message& request) {
    const std::unique_lock lock(mutex_);
    if (!api_) api_.emplace(library_path_);
    session_.emplace(*api_, request);
    return Message().Put(0).PutText("").Put(0).PutText(api_->Version());
  }

  Message Extend(Message& request) {
    const std::unique_lock lock(mutex_);
    session_.value().Extend(request);
    return Message().Put(0).PutText("").Put(0);
  }

  Message Run(Message& request) {
    const std::shared_lock lock(mutex_);
    const auto run = [&] { return session_.value().Run(request); };
    const bool on_new_thread = request.Take() != 0;
    return on_new_thread ? std::async(std::launch::async, run).get() : run();
  }

  const std::string library_path_;
  std::shared_mutex mutex_;
  std::optional<CLibrary> api_;
  std::optional<CSession> session_;
};

}  // namespace
}  // namespace plateau::peer

int main(int argc, char** argv) {
  using plateau::peer::kFirstSocket;
  if (argc != 3) {
    std::fputs("plateau-peer is started by `plateau verify` and `plateau soak`\n", stderr);
    return EXIT_FAILURE;
  }
  // Ctrl-C must not end this process, because the parent still needs it to give a verdict.
  std::signal(SIGINT, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setenv("TF_CPP_MIN_LOG_LEVEL", "3", /*replace=*/0);

  plateau::peer::Server server(argv[1]);
  for (int i = 1; i < std::atoi(argv[2]); ++i) std::thread([&server, i] { server.Serve(kFirstSocket + i); }).detach();
  server.Serve(kFirstSocket);
  std::_Exit(EXIT_SUCCESS);
}
