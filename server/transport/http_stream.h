#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include <memory>
#include <utility>

#include "server/transport/certificates.h"

namespace plateau::core {

namespace asio = boost::asio;
using Socket = asio::generic::stream_protocol::socket;

// A socket, with TLS or without. It takes one read and one write at a time.
class HttpStream {
 public:
  HttpStream(Socket socket, const Certificates* certificates) : socket_(std::move(socket)) {
    if (certificates == nullptr) return;
    tls_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, SSL_new(certificates->Current()->context.get()));
  }

  Socket& socket() { return socket_; }

  template <class Handler>
  void Handshake(Handler handler) {
    if (!tls_) return handler(boost::system::error_code());
    tls_->async_handshake(asio::ssl::stream_base::server, std::move(handler));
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
  std::unique_ptr<asio::ssl::stream<Socket&>> tls_;
};

}  // namespace plateau::core
