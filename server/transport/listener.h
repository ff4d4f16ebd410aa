#pragma once

#include <sys/types.h>

#include <atomic>
#include <string>

struct sockaddr;

namespace plateau::core {

// A TCP port or a Unix socket. It is bound at once, so that a port in use is reported before models load, and refuses
// connections until Listen.
class Listener {
 public:
  // An empty host is every interface, over IPv4 and, where the machine has it, IPv6.
  Listener(const std::string& host, int port);
  // Takes the place of any socket at that path, as a killed server leaves one.
  explicit Listener(std::string socket_path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  const std::string& address() const { return address_; }  // "127.0.0.1:8500", or the path.

  void Listen();
  // Waits for a connection, and gives its non-blocking descriptor to the caller. Gives -1 once the port is shut.
  int Accept();
  // Refuses further connections. Safe on any thread.
  void Shut();

 private:
  void Bind(const sockaddr* address, unsigned size);

  std::string address_;
  int descriptor_ = -1;
  ino_t socket_file_ = 0;
  std::atomic<bool> is_shut_ = false;
};

}  // namespace plateau::core
