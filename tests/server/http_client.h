// A client that can send anything, however slowly, and leave at any point. It connects only to loopback.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "tests/server/keys.h"

struct ssl_st;

namespace plateau::core {

struct HttpReply {
  bool operator==(const HttpReply&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const HttpReply& reply) {
    return out << reply.status << ' ' << reply.body.substr(0, 1000);
  }

  int status = 0;  // 0 if the connection closed first.
  std::string body;
};

// A GET, or a POST if there is a body. Each of `headers` ends in CRLF.
std::string HttpRequest(std::string_view path, std::string_view body = "", std::string_view headers = "");

class HttpClient {
 public:
  // With TLS, it is connected only if the handshake succeeds.
  explicit HttpClient(int port, const std::optional<ClientTls>& tls = std::nullopt);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  bool connected() const { return connected_; }
  HttpClient& Send(std::string_view bytes);
  HttpReply Receive();
  HttpReply Ask(std::string_view path, std::string_view body = "") { return Send(HttpRequest(path, body)).Receive(); }
  // The status line and the headers of the last reply.
  const std::string& head() const { return head_; }
  // Waits for more bytes, and gives false if the server closes the connection instead.
  bool ReceiveMore();

 private:
  const int socket_;
  bool connected_;
  ssl_st* tls_ = nullptr;
  std::string received_;
  std::string head_;
};

int FreePort();

}  // namespace plateau::core
