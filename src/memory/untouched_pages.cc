#include "memory/untouched_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/mutex.h"

namespace plateau::core {
namespace {

struct Mappings {
  struct Entry {
    size_t bytes;
    size_t untouched;
    size_t figure_before;
  };

  // Never destroyed, since the host may free a tensor during its own exit.
  static Mappings& Get() {
    static auto* const mappings = new Mappings();
    return *mappings;
  }

  Mutex mutex;
  std::map<void*, Entry> entries;  // Those that are not known to be wholly resident.
  MappedBytes total{};
  size_t figure = 0;
};

size_t CountUntouched(char* data, size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  unsigned char states[4096];
  size_t untouched = 0;
  for (size_t done = 0; done < bytes; done += page * sizeof(states)) {
    const size_t pages = std::min((bytes - done + page - 1) / page, sizeof(states));
    if (mincore(data + done, pages * page, states) != 0) return 0;  // Counting it for ever would refuse for ever.
    untouched += page * std::count_if(states, states + pages, [](unsigned char state) { return (state & 1) == 0; });
  }
  return std::min(untouched, bytes);
}

}  // namespace

void ListMapping(void* data, size_t bytes) {
  Mappings& mappings = Mappings::Get();
  const std::lock_guard lock(mappings.mutex);
  mappings.entries.emplace(data, Mappings::Entry{bytes, bytes, mappings.figure});
  mappings.total.all += bytes;
  mappings.total.untouched += bytes;
}

void UnlistMapping(void* data, size_t bytes) noexcept {
  Mappings& mappings = Mappings::Get();
  const std::lock_guard lock(mappings.mutex);
  mappings.total.all -= bytes;
  if (const auto entry = mappings.entries.extract(data)) mappings.total.untouched -= entry.mapped().untouched;
}

MappedBytes CountMappedBytes(size_t figure) {
  Mappings& mappings = Mappings::Get();
  const std::lock_guard lock(mappings.mutex);
  mappings.figure = figure;
  return mappings.total;
}

void DiscountResidentPages() {
  Mappings& mappings = Mappings::Get();
  const std::lock_guard lock(mappings.mutex);
  for (auto& [data, entry] : mappings.entries) {
    if (entry.figure_before == mappings.figure) continue;
    mappings.total.untouched -= entry.untouched;
    entry.untouched = CountUntouched(static_cast<char*>(data), entry.bytes);
    mappings.total.untouched += entry.untouched;
  }
  std::erase_if(mappings.entries, [](const auto& mapping) { return mapping.second.untouched == 0; });
}

}  // namespace plateau::core
