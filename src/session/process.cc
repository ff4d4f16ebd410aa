#include "session/process.h"

#include <malloc.h>

#include <algorithm>

#include "base/cgroup.h"
#include "base/worker_pool.h"
#include "memory/janitor.h"
#include "memory/pages.h"
#include "simd/cpu.h"

namespace plateau::core {

void SetMemoryLimit(size_t bytes) {
  Budget& process = *Budget::Process();
  process.set_limit(bytes == 0 ? Budget::kUnlimited : bytes);
  if (process.used() > process.limit()) DropCaches(process);
}

size_t UsableMemory() { return std::min(Budget::Process()->limit(), ReadHeadroom().limit); }

size_t RoomBeforeALimit() {
  const auto room_in = [](const LedgerEntry& entry) { return entry.limit - std::min(entry.bytes, entry.limit); };
  const Ledger ledger = ReadLedger();
  size_t room = std::min(ReadHeadroom().available(), room_in(ledger.process));
  for (const LedgerEntry& model : ledger.models) {
    if (model.uses[static_cast<int>(Use::kCallerTensors)].bytes > 0) room = std::min(room, room_in(model));
  }
  return room;
}

int UsableThreads() { return AvailableThreads(); }

std::string_view InstructionSet() { return simd::InstructionSet(); }

double MeasurePeakFlops() { return simd::MeasurePeakFlops(); }

Headroom ReadHeadroomOf(pid_t process) { return ReadHeadroom(CgroupFolders("memory", std::to_string(process))); }

// Left alone, malloc raises this threshold after each large free, and then keeps such blocks in its heap.
void MakeMallocReturnLargeBlocks() { mallopt(M_MMAP_THRESHOLD, kSmallestMapping); }

}  // namespace plateau::core
