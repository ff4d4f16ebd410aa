// TLS with OpenSSL on the socket itself. Asio's own stream keeps 68 KiB of buffers for each connection, even an idle
// one.
#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <memory>
#include <new>
#include <utility>

namespace plateau::core {

namespace asio = boost::asio;
using Socket = asio::generic::stream_protocol::socket;

// The socket must not block. Each handler must keep the stream alive. The names are those that Asio asks of a stream.
class TlsStream {
 public:
  using executor_type = Socket::executor_type;

  TlsStream(Socket& socket, SSL_CTX* context) : socket_(socket), ssl_(SSL_new(context), SSL_free) {
    if (!ssl_ || SSL_set_fd(ssl_.get(), socket.native_handle()) != 1) throw std::bad_alloc();
    SSL_set_mode(ssl_.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  }

  // NOLINTBEGIN(readability-identifier-naming)
  executor_type get_executor() { return socket_.get_executor(); }

  template <class Handler>
  void async_handshake(Handler handler) {
    Perform([](SSL* ssl, size_t*) { return SSL_accept(ssl); },
            [handler = std::move(handler)](boost::system::error_code error, size_t) mutable { handler(error); });
  }

  template <class Handler>
  void async_read_some(asio::mutable_buffer buffer, Handler handler) {
    Perform([buffer](SSL* ssl, size_t* size) { return SSL_read_ex(ssl, buffer.data(), buffer.size(), size); },
            std::move(handler));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    const auto write_record = [buffers](SSL* ssl, size_t* size) {
      std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
      return SSL_write_ex(ssl, record.data(), asio::buffer_copy(asio::buffer(record), buffers), size);
    };
    Perform(write_record, std::move(handler));
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  // Repeats the step until it no longer has to wait for the socket. The handler never runs inside this call.
  template <class Step, class Handler>
  void Perform(Step step, Handler handler) {
    size_t size = 0;
    ERR_clear_error();
    // Once it is closed, the descriptor that OpenSSL knows may be another connection's.
    const int outcome = socket_.is_open() ? SSL_get_error(ssl_.get(), step(ssl_.get(), &size)) : SSL_ERROR_SYSCALL;
    if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_WANT_WRITE) {
      socket_.async_wait(outcome == SSL_ERROR_WANT_READ ? Socket::wait_read : Socket::wait_write,
                         [this, step, handler = std::move(handler)](boost::system::error_code error) mutable {
                           error ? handler(error, 0) : Perform(step, std::move(handler));
                         });
      return;
    }
    boost::system::error_code error;
    if (outcome != SSL_ERROR_NONE) error = asio::error::connection_aborted;
    asio::post(get_executor(), [handler = std::move(handler), error, size]() mutable { handler(error, size); });
  }

  Socket& socket_;
  const std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
};

}  // namespace plateau::core
