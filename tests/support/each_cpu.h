#pragma once

#include <sched.h>

#include <thread>

#include "base/callback.h"

namespace plateau::test {

// Calls `body` on each CPU that the process may use, one after the other, for state that is kept for each CPU.
inline void OnEachCpu(core::Callback<void()> body) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    std::jthread([&] {
      cpu_set_t one{};
      CPU_SET(cpu, &one);
      sched_setaffinity(0, sizeof(one), &one);
      body();
    }).join();
  }
}

}  // namespace plateau::test
