#pragma once

#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "format/inflater.h"
#include "plateau/error.h"
#include "tests/server/keys.h"

namespace plateau::core {

struct GrpcReply {
  friend std::ostream& operator<<(std::ostream& out, const GrpcReply& reply) {
    return out << static_cast<int>(reply.code) << ' ' << reply.bytes.substr(0, 1000);
  }

  Code code = Code::kOk;
  std::string bytes;  // The response, or the error's message.
};

// One connection, by default to loopback, with messages as bytes. Safe on any thread.
class GrpcClient {
 public:
  explicit GrpcClient(int port, Compression compression = Compression::kNone);
  // The target is as gRPC writes it, such as "unix:socket".
  explicit GrpcClient(const std::string& target, const std::optional<ClientTls>& tls = std::nullopt,
                      Compression compression = Compression::kNone);
  ~GrpcClient();

  bool connected() const;
  // A timeout of 0 sends no deadline.
  GrpcReply Call(const std::string& method, std::string_view request, double timeout_seconds = 60) const;
  // Opens a call, never sends its request, and waits for the server to end it.
  GrpcReply Stall(const std::string& method) const;

 private:
  struct Stub;

  std::unique_ptr<Stub> stub_;
};

}  // namespace plateau::core
