#include "plateau/memory.h"

#include <algorithm>

#include "api/translate.h"
#include "session/process.h"

namespace plateau {
namespace {

MemoryAccount ToPublic(const core::LedgerEntry& entry) {
  MemoryAccount account{entry.name, entry.bytes, entry.peak_bytes};
  if (entry.limit != core::Budget::kUnlimited) account.limit = entry.limit;
  for (int use = 0; use < core::kUseCount; ++use) {
    const core::Usage& usage = entry.uses[use];
    account.kinds.emplace(core::UseName(static_cast<core::Use>(use)),
                          MemoryUsage{usage.bytes, usage.peak_bytes, usage.count, usage.peak_count});
  }
  return account;
}

}  // namespace

MemoryReport ReadMemoryReport() {
  return core::OnlyErrors([] {
    const core::Ledger ledger = core::ReadLedger();
    MemoryReport report{ToPublic(ledger.process)};
    for (const core::LedgerEntry& model : ledger.models) report.models.push_back(ToPublic(model));
    return report;
  });
}

}  // namespace plateau

int plateau_set_memory_limit(size_t bytes) {
  try {
    plateau::core::SetMemoryLimit(bytes);
    return 0;
  } catch (const plateau::Error& error) {
    return static_cast<int>(error.code());
  } catch (const std::bad_alloc&) {
    return static_cast<int>(plateau::Code::kResourceExhausted);
  }
}

size_t plateau_memory_report(char* buffer, size_t capacity) {
  try {
    const std::string json = plateau::core::ReadLedger().ToJson();
    if (buffer != nullptr && capacity > 0) buffer[json.copy(buffer, capacity - 1)] = '\0';
    return json.size();
  } catch (const std::exception&) {
    return 0;
  }
}
