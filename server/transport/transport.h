// The two protocols' servers. Each keeps its library's headers to its own source file.
#pragma once

#include <cstdint>
#include <memory>

#include "server/api/dispatcher.h"
#include "server/transport/certificates.h"

namespace plateau::core {

// Safe on any thread.
class Transport {
 public:
  // Waits until the drain is over. If none was started, it drains with an immediate deadline.
  virtual ~Transport() = default;

  // Takes over a connected socket, or refuses it if there are too many.
  virtual void Adopt(int descriptor) = 0;
  // Sends clients away as their requests finish, and cancels those that are left at the deadline. Nothing may be
  // adopted after this.
  virtual void Drain(int64_t deadline_ns) = 0;
};

// It changes the environment, so it comes before any thread starts.
void ConfigureGrpc();

// The arguments must outlive the result. Without certificates there is no TLS.
std::unique_ptr<Transport> StartHttp(Dispatcher& dispatcher, const ServerOptions& options,
                                     const Certificates* certificates);
std::unique_ptr<Transport> StartGrpc(Dispatcher& dispatcher, const ServerOptions& options,
                                     const Certificates* certificates);

// In a drain, how long a quiet connection may still bring a request that was already on its way.
inline constexpr double kDrainGraceSeconds = 0.5;

}  // namespace plateau::core
