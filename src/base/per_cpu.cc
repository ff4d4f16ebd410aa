#include "base/per_cpu.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace plateau::core {

unsigned CurrentCpu() noexcept { return static_cast<unsigned>(sched_getcpu()); }

unsigned CpuCountRoundedUp() noexcept {
  static const unsigned count = std::bit_ceil(static_cast<unsigned>(std::max(sysconf(_SC_NPROCESSORS_CONF), 1L)));
  return count;
}

}  // namespace plateau::core
