#include "server/transport/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"

namespace plateau::core {
namespace {

void Set(int descriptor, int level, int option, int value) {
  setsockopt(descriptor, level, option, &value, sizeof(value));
}

Error CannotListen(const std::string& address, std::string_view reason) {
  return FailedPrecondition("cannot listen on {}: {}", address, reason);
}

const char* EveryInterface() {
  const int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (probe >= 0) close(probe);
  return probe >= 0 ? "::" : "0.0.0.0";
}

ino_t SocketFileAt(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

Listener::Listener(const std::string& host, int port) {
  const std::string name = host.empty() ? EveryInterface() : host;
  address_ =
      name.find(':') == std::string::npos ? fmt::format("{}:{}", name, port) : fmt::format("[{}]:{}", name, port);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(name.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0) {
    throw CannotListen(address_, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  Bind(found->ai_addr, found->ai_addrlen);
}

Listener::Listener(std::string socket_path) : address_(std::move(socket_path)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (address_.size() >= sizeof(address.sun_path)) throw CannotListen(address_, "the path is too long for a socket");
  address_.copy(address.sun_path, address_.size());
  if (SocketFileAt(address_) != 0) unlink(address_.c_str());
  Bind(reinterpret_cast<const sockaddr*>(&address), sizeof(address));
  socket_file_ = SocketFileAt(address_);
}

Listener::~Listener() {
  if (socket_file_ != 0 && socket_file_ == SocketFileAt(address_)) unlink(address_.c_str());
  close(descriptor_);
}

void Listener::Bind(const sockaddr* address, unsigned size) {
  descriptor_ = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor_ < 0) throw CannotListen(address_, std::generic_category().message(errno));
  Set(descriptor_, SOL_SOCKET, SO_REUSEADDR, 1);
  if (address->sa_family == AF_INET6) Set(descriptor_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(descriptor_, address, size) != 0) {
    const std::string reason = std::generic_category().message(errno);
    close(descriptor_);
    throw CannotListen(address_, reason);
  }
}

void Listener::Listen() {
  if (listen(descriptor_, SOMAXCONN) != 0) throw CannotListen(address_, std::generic_category().message(errno));
}

int Listener::Accept() {
  for (;;) {
    const int connection = accept4(descriptor_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection >= 0) {
      Set(connection, IPPROTO_TCP, TCP_NODELAY, 1);
      return connection;
    }
    if (is_shut_) return -1;
    // Out of descriptors, most likely. Trying again at once would only spin.
    if (errno != EINTR && errno != ECONNABORTED) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void Listener::Shut() {
  is_shut_ = true;
  shutdown(descriptor_, SHUT_RDWR);
}

}  // namespace plateau::core
