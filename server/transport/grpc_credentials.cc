#include "server/transport/grpc_credentials.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include <mutex>
#include <utility>

namespace plateau::core {
namespace {

// gRPC's C++ classes can watch only files of PEM, but its C interface can ask a function.
class RenewingCredentials final : public grpc::ServerCredentials {
 public:
  explicit RenewingCredentials(const Certificates& certificates) : certificates_(certificates) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const auto request = certificates_.Current()->config.verifies_clients
                             ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                             : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(request, Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(void* state, grpc_ssl_server_certificate_config** result) {
    auto& self = *static_cast<RenewingCredentials*>(state);
    const std::lock_guard lock(self.mutex_);
    const std::shared_ptr<const Identity> current = self.certificates_.Current();
    if (std::exchange(self.given_, current) == current) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const SslConfig& config = current->config;
    const grpc_ssl_pem_key_cert_pair pair{config.key.c_str(), config.certificates.c_str()};
    // gRPC aborts without authorities, even where it asks no client for a certificate and so never uses them.
    const std::string& authorities = config.verifies_clients ? config.authorities : config.certificates;
    *result = grpc_ssl_server_certificate_config_create(authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Certificates& certificates_;
  std::mutex mutex_;
  std::shared_ptr<const Identity> given_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeGrpcCredentials(const Certificates* certificates) {
  if (certificates == nullptr) return grpc::InsecureServerCredentials();
  return std::make_shared<RenewingCredentials>(*certificates);
}

}  // namespace plateau::core
