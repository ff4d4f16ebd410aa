#include "base/name_index.h"

#include <algorithm>
#include <functional>

namespace plateau::core {
namespace {

uint32_t HashOf(std::string_view name) { return static_cast<uint32_t>(std::hash<std::string_view>()(name)); }

}  // namespace

std::optional<int32_t> NameIndex::Find(std::string_view name) const {
  const int32_t number = cells_[PlaceOf(name, HashOf(name))].number;
  return number == kFree ? std::nullopt : std::optional(number);
}

bool NameIndex::Add(std::string_view name) {
  if (2 * names_.size() == cells_.size()) Grow();
  const uint32_t hash = HashOf(name);
  Cell& cell = cells_[PlaceOf(name, hash)];
  if (cell.number != kFree) return false;
  names_.push_back(name);
  cell = {hash, size() - 1};
  return true;
}

void NameIndex::Truncate(int32_t count) noexcept {
  if (count == size()) return;
  // A freed cell would hide the names that were placed beyond it, so all are placed again.
  names_.resize(count);
  std::ranges::fill(cells_, Cell());
  for (int32_t number = 0; number < count; ++number) {
    const uint32_t hash = HashOf(names_[number]);
    cells_[PlaceOf(names_[number], hash)] = {hash, number};
  }
}

size_t NameIndex::PlaceOf(std::string_view name, uint32_t hash) const {
  const size_t mask = cells_.size() - 1;
  for (size_t place = hash & mask;; place = (place + 1) & mask) {
    const Cell cell = cells_[place];
    if (cell.number == kFree || (cell.hash == hash && names_[cell.number] == name)) return place;
  }
}

void NameIndex::Grow() {
  std::vector<Cell> old(2 * cells_.size());
  old.swap(cells_);
  for (const Cell cell : old) {
    if (cell.number != kFree) cells_[PlaceOf(names_[cell.number], cell.hash)] = cell;
  }
}

}  // namespace plateau::core
