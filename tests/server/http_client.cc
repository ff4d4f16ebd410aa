#include "tests/server/http_client.h"

#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>

#include "base/error.h"

namespace plateau::core {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <class T>
auto ReadPem(const std::string& pem, T* (*read)(BIO*, T**, pem_password_cb*, void*), void (*release)(T*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> reader(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  return std::unique_ptr<T, void (*)(T*)>(read(reader.get(), nullptr, nullptr, nullptr), release);
}

SSL* NewTls(const ClientTls& tls) {
  std::signal(SIGPIPE, SIG_IGN);  // OpenSSL writes without MSG_NOSIGNAL.
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()),
                      ReadPem(tls.authority, PEM_read_bio_X509, X509_free).get());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (!tls.own.key.empty()) {
    SSL_CTX_use_certificate(context.get(), ReadPem(tls.own.certificate, PEM_read_bio_X509, X509_free).get());
    SSL_CTX_use_PrivateKey(context.get(), ReadPem(tls.own.key, PEM_read_bio_PrivateKey, EVP_PKEY_free).get());
  }
  return SSL_new(context.get());
}

}  // namespace

std::string HttpRequest(std::string_view path, std::string_view body, std::string_view headers) {
  return fmt::format("{} {} HTTP/1.1\r\nHost: test\r\nContent-Length: {}\r\n{}\r\n{}", body.empty() ? "GET" : "POST",
                     path, body.size(), headers, body);
}

HttpClient::HttpClient(int port, const std::optional<ClientTls>& tls)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 60};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  const sockaddr_in address = Loopback(port);
  connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
  if (!tls || !connected_) return;
  tls_ = NewTls(*tls);
  connected_ = SSL_set_fd(tls_, socket_) == 1 && SSL_connect(tls_) == 1;
}

HttpClient::~HttpClient() {
  SSL_free(tls_);
  ERR_clear_error();
  close(socket_);
}

HttpClient& HttpClient::Send(std::string_view bytes) {
  while (connected_ && !bytes.empty()) {
    const ssize_t sent = tls_ != nullptr ? SSL_write(tls_, bytes.data(), static_cast<int>(bytes.size()))
                                         : send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) break;
    bytes.remove_prefix(sent);
  }
  return *this;
}

bool HttpClient::ReceiveMore() {
  char piece[64 << 10];
  if (!connected_) return false;
  errno = 0;
  const ssize_t size = tls_ != nullptr ? SSL_read(tls_, piece, sizeof(piece)) : recv(socket_, piece, sizeof(piece), 0);
  if (size < 0 && errno == EAGAIN) throw DeadlineExceeded("the server neither answers nor hangs up");
  if (size > 0) received_.append(piece, size);
  return size > 0;
}

HttpReply HttpClient::Receive() {
  constexpr std::string_view kVersion = "HTTP/1.1 ", kLength = "Content-Length: ", kEnd = "\r\n\r\n";
  while (received_.find(kEnd) == std::string::npos) {
    if (!ReceiveMore()) return {};
  }
  const std::string head = received_.substr(0, received_.find(kEnd) + kEnd.size());
  const size_t length_at = head.find(kLength);
  const size_t length = length_at == std::string::npos ? 0 : std::stoul(head.substr(length_at + kLength.size()));
  while (received_.size() < head.size() + length) {
    if (!ReceiveMore()) return {};
  }
  HttpReply reply{std::stoi(head.substr(kVersion.size())), received_.substr(head.size(), length)};
  received_.erase(0, head.size() + length);
  head_ = head;
  return reply;
}

int FreePort() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  const bool found = bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                     getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0;
  close(probe);
  if (!found) throw Internal("there is no free port");
  return ntohs(address.sin_port);
}

}  // namespace plateau::core
