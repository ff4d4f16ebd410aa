#include "server/transport/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"

namespace plateau::core {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

auto Reader(const std::string& pem) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
}

// Without this, OpenSSL would ask the terminal for the password of an encrypted key.
int NoPassword(char*, int, int, void*) { return 0; }

void Require(bool ok, std::string_view fault) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  if (!ok) throw InvalidArgument("{} ({})", fault, reason != nullptr ? reason : "no reason is known");
}

std::vector<Certificate> ReadCertificates(const std::string& pem, std::string_view field) {
  std::vector<Certificate> certificates;
  for (const auto reader = Reader(pem); X509* next = PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr);)
    certificates.emplace_back(next, X509_free);
  Require(!certificates.empty() && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE,
          fmt::format("{} must hold certificates in PEM: their text, and not a path", field));
  return certificates;
}

void VerifyClients(SSL_CTX* context, const std::string& authorities) {
  for (const Certificate& authority : ReadCertificates(authorities, "with client_verify, custom_ca")) {
    Require(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get()) == 1 &&
                SSL_CTX_add_client_CA(context, authority.get()) == 1,
            "custom_ca cannot be used");
  }
  // As for gRPC, an authority need not be a root.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

std::shared_ptr<const Identity> MakeIdentity(const std::string& path, SslConfig config) try {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  Require(context != nullptr, "OpenSSL did not start");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // Nothing is kept for a connection that has ended.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context.get(), 0);

  const std::vector<Certificate> chain = ReadCertificates(config.certificates, "server_cert");
  Require(SSL_CTX_use_certificate(context.get(), chain[0].get()) == 1, "server_cert cannot be used");
  for (size_t i = 1; i < chain.size(); ++i)
    Require(SSL_CTX_add1_chain_cert(context.get(), chain[i].get()) == 1, "the chain in server_cert cannot be used");
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(Reader(config.key).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  Require(key != nullptr, "server_key must hold a key in PEM, without a password: its text, and not a path");
  Require(
      X509_check_private_key(chain[0].get(), key.get()) == 1 && SSL_CTX_use_PrivateKey(context.get(), key.get()) == 1,
      "server_key is not the key of server_cert");
  if (config.verifies_clients) VerifyClients(context.get(), config.authorities);
  return std::make_shared<const Identity>(Identity{std::move(config), std::move(context)});
} catch (Error& error) {
  error.Prepend(path);
  throw;
}

}  // namespace

Certificates::Certificates(std::string path)
    : path_(std::move(path)), current_(MakeIdentity(path_, ReadSslConfig(path_))) {}

std::shared_ptr<const Identity> Certificates::Current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void Certificates::Refresh() try {
  SslConfig config = ReadSslConfig(path_);
  if (config.verifies_clients != Current()->config.verifies_clients)
    throw FailedPrecondition("{}: client_verify changes only with a restart", path_);
  if (config != Current()->config) {
    std::shared_ptr<const Identity> renewed = MakeIdentity(path_, std::move(config));
    const std::lock_guard lock(mutex_);
    current_.swap(renewed);
    LogInfo(fmt::format("new connections get the certificates that {} now has", path_));
  }
  problem_.clear();
} catch (...) {
  const std::string problem = CurrentError().what();
  if (std::exchange(problem_, problem) != problem) LogError("the certificates stay as they are: " + problem);
}

}  // namespace plateau::core
