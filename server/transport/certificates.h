// The server's key and certificates, kept in step with the file that holds them.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "server/models/config.h"

struct ssl_ctx_st;

namespace plateau::core {

// One state of the file, which OpenSSL has accepted.
struct Identity {
  SslConfig config;
  std::shared_ptr<ssl_ctx_st> context;  // For REST.
};

class Certificates {
 public:
  // Throws if the file could not secure a connection.
  explicit Certificates(std::string path);

  // For a new connection. Safe on any thread.
  std::shared_ptr<const Identity> Current() const;
  // Reads the file again. A bad one is logged, and changes nothing.
  void Refresh();

 private:
  const std::string path_;
  std::string problem_;  // Logged when it changes.
  mutable std::mutex mutex_;
  std::shared_ptr<const Identity> current_;
};

}  // namespace plateau::core
