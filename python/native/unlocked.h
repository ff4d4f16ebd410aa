// Work that other Python threads need not wait for. It must not touch Python's objects.
#pragma once

#include <atomic>

#include "base/callback.h"

namespace plateau::python {

void ImportSignals();

void WithoutGil(core::Callback<void()> work);

// The same, with a flag that Ctrl-C raises wherever Python would answer it with KeyboardInterrupt: on the main thread,
// unless the program handles the signal itself. The flag is null elsewhere.
void Interruptibly(core::Callback<void(const std::atomic<bool>* cancelled)> work);

}  // namespace plateau::python
