#include "tests/server/keys.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "base/error.h"

namespace plateau::core {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio Reader(const std::string& pem) { return {BIO_new_mem_buf(pem.c_str(), -1), BIO_free}; }

std::string TextOf(const Bio& bio) {
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(bio.get(), &data));
  return {data, size};
}

void Extend(X509* certificate, int kind, const char* value) {
  X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value);
  X509_add_ext(certificate, extension, -1);
  X509_EXTENSION_free(extension);
}

// Without an issuer, it signs itself.
KeyPair Make(const std::string& name, bool is_authority, X509* issuer, EVP_PKEY* issuer_key) {
  constexpr int kDaySeconds = 24 * 3600;
  const Key key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Certificate owner(X509_new(), X509_free);
  X509* made = owner.get();
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(made), 1);
  X509_gmtime_adj(X509_getm_notBefore(made), -kDaySeconds);
  X509_gmtime_adj(X509_getm_notAfter(made), kDaySeconds);
  X509_set_pubkey(made, key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(made, X509_get_subject_name(issuer != nullptr ? issuer : made));
  Extend(made, NID_basic_constraints, is_authority ? "critical,CA:TRUE" : "CA:FALSE");
  if (!is_authority) Extend(made, NID_subject_alt_name, "IP:127.0.0.1,DNS:localhost");
  if (X509_sign(made, issuer != nullptr ? issuer_key : key.get(), EVP_sha256()) == 0)
    throw Internal("cannot sign a certificate");
  const Bio key_text(BIO_new(BIO_s_mem()), BIO_free), certificate_text(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PrivateKey(key_text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  PEM_write_bio_X509(certificate_text.get(), made);
  return {TextOf(key_text), TextOf(certificate_text)};
}

std::string Quoted(const std::string& pem) {
  std::string text = "'";
  for (const char c : pem) text += c == '\n' ? "\\n" : std::string(1, c);
  return text + "'";
}

}  // namespace

KeyPair MakeAuthority(const std::string& name) { return Make(name, true, nullptr, nullptr); }

KeyPair MakeSignedPair(const KeyPair& authority, bool is_authority) {
  const Certificate issuer(PEM_read_bio_X509(Reader(authority.certificate).get(), nullptr, nullptr, nullptr),
                           X509_free);
  const Key key(PEM_read_bio_PrivateKey(Reader(authority.key).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  return Make(is_authority ? "intermediate" : "localhost", is_authority, issuer.get(), key.get());
}

std::string SslConfigText(const KeyPair& server, const std::string& client_authority) {
  return fmt::format("server_key: {}\nserver_cert: {}\ncustom_ca: {}\nclient_verify: {}\n", Quoted(server.key),
                     Quoted(server.certificate), Quoted(client_authority), !client_authority.empty());
}

}  // namespace plateau::core
