// For tests whose server listens beyond loopback, or on a fixed port.
#pragma once

#include <filesystem>

#include "base/callback.h"

namespace plateau::core {

// The one address there that is not loopback. It is from the range for documentation.
inline constexpr char kOuterAddress[] = "192.0.2.1";

// Runs the current test again, from `checkout`, in a network namespace that leads nowhere, and calls `body` only there.
// Skips the test if the kernel gives none.
void InOwnNetwork(const std::filesystem::path& checkout, Callback<void()> body);

bool HasIpv6Loopback();

}  // namespace plateau::core
