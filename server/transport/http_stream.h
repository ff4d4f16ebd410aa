#pragma once

#include <boost/asio/write.hpp>

#include <optional>
#include <utility>

#include "server/transport/certificates.h"
#include "server/transport/tls_stream.h"

namespace plateau::core {

// A socket, with TLS or without. It takes one read and one write at a time.
class HttpStream {
 public:
  HttpStream(Socket socket, const Certificates* certificates) : socket_(std::move(socket)) {
    if (certificates != nullptr) tls_.emplace(socket_, certificates->Current()->context.get());
  }

  Socket& socket() { return socket_; }

  template <class Handler>
  void Handshake(Handler handler) {
    if (!tls_) return handler(boost::system::error_code());
    tls_->async_handshake(std::move(handler));
  }

  template <class Handler>
  void ReadSome(asio::mutable_buffer buffer, Handler handler) {
    if (!tls_) return socket_.async_read_some(buffer, std::move(handler));
    tls_->async_read_some(buffer, std::move(handler));
  }

  template <class Buffers, class Handler>
  void Write(const Buffers& buffers, Handler handler) {
    if (!tls_) return asio::async_write(socket_, buffers, std::move(handler));
    asio::async_write(*tls_, buffers, std::move(handler));
  }

 private:
  Socket socket_;
  std::optional<TlsStream> tls_;
};

}  // namespace plateau::core
