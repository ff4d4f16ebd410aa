#pragma once

#include "base/callback.h"

namespace plateau::test {

// Runs `body`, which must not throw, on a thread with the stack that a JVM gives its own.
void OnSmallStack(core::Callback<void()> body);

}  // namespace plateau::test
