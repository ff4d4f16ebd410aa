// The memory and the CPUs of the process as a whole, whichever models it has loaded. Safe on any thread.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string_view>

#include "memory/headroom.h"
#include "memory/ledger.h"

namespace plateau::core {

// Limits all that Plateau holds, and drops its caches if it holds more already. 0 lifts the limit.
void SetMemoryLimit(size_t bytes);
// The most that Plateau could hold: its own limit, or else the cgroup's or the machine's.
size_t UsableMemory();
// How much more Plateau can take before the nearest limit refuses it, be that of a model whose results are held.
size_t RoomBeforeALimit();
// The CPUs that the process may use.
int UsableThreads();
// The instruction set that the kernels use, as PLATEAU_MAX_ISA names it.
std::string_view InstructionSet();
// The most float32 operations that one core does in a second with that set. Measuring takes about 20 ms.
double MeasurePeakFlops();
// How much more memory another process can take.
Headroom ReadHeadroomOf(pid_t process);

// Makes malloc give large blocks back to the kernel at once. Only a program that owns its process may call this.
void MakeMallocReturnLargeBlocks();

}  // namespace plateau::core
