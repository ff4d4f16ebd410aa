#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "server/transport/certificates.h"

namespace plateau::core {

// TLS with whatever `certificates` has at each handshake, or no security if it is null. It must outlive the server.
std::shared_ptr<grpc::ServerCredentials> MakeGrpcCredentials(const Certificates* certificates);

}  // namespace plateau::core
