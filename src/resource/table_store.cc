#include "resource/table_store.h"

#include <algorithm>

#include "base/pace.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

constexpr int64_t kMaxEntries = int64_t{1} << 30;
constexpr int64_t kGroup = 32;

}  // namespace

std::string TableType::ToString() const {
  return fmt::format("{}{} to {}{}", key_dtype, key_shape, value_dtype, value_shape);
}

TableStore::TableStore(const Account& account, const TableType& type)
    : key_width_(type.key_shape.size()),
      value_width_(type.value_shape.size()),
      keys_(account, type.key_dtype, key_width_),
      values_(account, type.value_dtype, value_width_),
      slots_(1, account) {}

inline size_t TableStore::Probe(uint32_t hash, const Tensor& keys, int64_t row) const {
  size_t slot = Home(hash);
  while (slots_[slot].entry != kEmpty && (slots_[slot].hash != hash || !keys_.Equals(slots_[slot].entry, keys, row))) {
    slot = After(slot);
  }
  return slot;
}

void TableStore::PrefetchEntries(std::span<const uint32_t> hashes) const {
  uint32_t entries[kGroup];
  size_t found = 0;
  for (const uint32_t hash : hashes) {
    size_t slot = Home(hash);
    while (slots_[slot].entry != kEmpty && slots_[slot].hash != hash) slot = After(slot);
    if (slots_[slot].entry == kEmpty) continue;
    keys_.Prefetch(slots_[slot].entry);
    values_.Prefetch(slots_[slot].entry);
    entries[found++] = slots_[slot].entry;
  }
  for (const uint32_t entry : std::span(entries, found)) keys_.PrefetchText(entry);
}

void TableStore::Find(const Tensor& keys, int64_t count, const Tensor& defaults, bool default_per_key, Tensor& values,
                      Misses& misses) const {
  // A group's slots are fetched together, and then its entries, so that the cache misses overlap. Between two
  // requests the rest of a model pushes all but the smallest tables out of the cache.
  constexpr int64_t kLarge = 1 << 10;
  uint32_t hashes[kGroup];
  const bool gives_ids = value_width_ == 1 && values.dtype() == DType::kInt64;
  for (int64_t first = 0; first < count; first += kGroup) {
    if (first > 0) CountWork(kGroup * value_width_);
    const int64_t end = std::min(first + kGroup, count);
    for (int64_t row = first; row < end; ++row) {
      hashes[row - first] = keys_.Hash(keys, row);
      __builtin_prefetch(&slots_[Home(hashes[row - first])]);
    }
    if (size_ >= kLarge && end - first > 1) PrefetchEntries(std::span(hashes, end - first));
    for (int64_t row = first; row < end; ++row) {
      const uint32_t entry = slots_[Probe(hashes[row - first], keys, row)].entry;
      if (entry != kEmpty) {
        values_.Read(entry, values, row);
        continue;
      }
      misses.Add(hashes[row - first], keys, row, key_width_);
      if (gives_ids) {
        std::memcpy(values.mutable_bytes() + row * 8, defaults.bytes() + (default_per_key ? row * 8 : 0), 8);
      } else {
        CopyElements(defaults, default_per_key ? row * value_width_ : 0, values, row * value_width_, value_width_);
      }
    }
  }
  misses.Finish(count);
}

int64_t TableStore::FindId(std::string_view key) const {
  String text;
  text.MakeView(key.data(), key.size());
  const Tensor keys = Tensor::Borrow(DType::kString, {}, &text);
  const uint32_t entry = slots_[Probe(keys_.Hash(keys, 0), keys, 0)].entry;
  if (entry == kEmpty) return -1;
  int64_t id = 0;
  Tensor values = Tensor::Borrow(DType::kInt64, {}, &id);
  values_.Read(entry, values, 0);
  return id;
}

void TableStore::Export(Tensor& keys, Tensor& values) const {
  for (const int64_t entry : Paced(size_)) {
    keys_.Read(entry, keys, entry);
    values_.Read(entry, values, entry);
  }
}

void TableStore::InsertOrAssign(const Tensor& keys, const Tensor& values, int64_t row) {
  const uint32_t entry = AddIfMissing(keys, values, row);
  if (entry != kEmpty) values_.Write(entry, values, row);
}

bool TableStore::Insert(const Tensor& keys, const Tensor& values, int64_t row) {
  const uint32_t entry = AddIfMissing(keys, values, row);
  return entry == kEmpty || values_.Equals(entry, values, row);
}

uint32_t TableStore::AddIfMissing(const Tensor& keys, const Tensor& values, int64_t row) {
  const uint32_t hash = keys_.Hash(keys, row);
  size_t slot = Probe(hash, keys, row);
  if (slots_[slot].entry != kEmpty) return slots_[slot].entry;
  if (2 * (size_ + 1) >= std::ssize(slots_)) {
    Reserve(size_ + size_ / 2 + 4);
    slot = Probe(hash, keys, row);
  }
  keys_.Write(size_, keys, row);
  try {
    values_.Write(size_, values, row);
  } catch (...) {
    keys_.Remove(size_);
    throw;
  }
  slots_[slot] = {hash, static_cast<uint32_t>(size_++)};
  return kEmpty;
}

void TableStore::Remove(const Tensor& keys, int64_t row) {
  const size_t slot = Probe(keys_.Hash(keys, row), keys, row);
  const uint32_t entry = slots_[slot].entry;
  if (entry == kEmpty) return;
  if (entry != --size_) {
    size_t moved = Home(keys_.Hash(size_));
    while (slots_[moved].entry != size_) moved = After(moved);
    slots_[moved].entry = entry;
  }
  Vacate(slot);
  keys_.Remove(entry);
  values_.Remove(entry);
}

// Moves later keys of the same run back, so that no probe stops short of them.
void TableStore::Vacate(size_t slot) {
  const auto distance = [this](size_t from, size_t to) { return to >= from ? to - from : to + slots_.size() - from; };
  for (size_t next = After(slot); slots_[next].entry != kEmpty; next = After(next)) {
    if (distance(Home(slots_[next].hash), next) < distance(slot, next)) continue;
    slots_[slot] = slots_[next];
    slot = next;
  }
  slots_[slot] = {};
}

void TableStore::Reserve(int64_t entries) {
  if (entries > kMaxEntries) throw ResourceExhausted("a table holds at most {} entries", kMaxEntries);
  keys_.Reserve(entries);
  values_.Reserve(entries);
  if (2 * entries >= std::ssize(slots_)) Reindex(entries);
}

void TableStore::ShrinkToFit() {
  keys_.ShrinkToFit();
  values_.ShrinkToFit();
  if (2 * size_ + 1 < std::ssize(slots_)) Reindex(size_);
}

void TableStore::ShrinkIfSparse() {
  if (std::ssize(slots_) > 8 * size_ + 64) ShrinkToFit();
}

// At most half of the slots are used, which keeps the probes for missing keys short.
void TableStore::Reindex(int64_t entries) {
  ChargedVector<Slot> old(2 * entries + 1, slots_.get_allocator());
  old.swap(slots_);
  for (const Slot& used : old) {
    if (used.entry == kEmpty) continue;
    size_t slot = Home(used.hash);
    while (slots_[slot].entry != kEmpty) slot = After(slot);
    slots_[slot] = used;
  }
}

}  // namespace plateau::core
