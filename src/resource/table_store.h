#pragma once

#include <cstdint>

#include "resource/key_tally.h"
#include "resource/table_column.h"

namespace plateau::core {

// What a table maps. Keys are integers or strings, and values anything but handles.
struct TableType {
  DType key_dtype = DType::kInvalid;
  DType value_dtype = DType::kInvalid;
  Shape key_shape;
  Shape value_shape;

  bool operator==(const TableType&) const = default;
  std::string ToString() const;  // "string[] to int64[]"
};

// A hash map from rows of one tensor to rows of another. The caller checks dtypes and sizes, and does any locking.
//
// Entries lie packed in two columns, in the order of insertion until one is removed. An open-addressed index holds
// their numbers, and a removal leaves no tombstone in it.
class TableStore {
 public:
  // Borrows the account.
  TableStore(const Account& account, const TableType& type);

  int64_t size() const { return size_; }

  // Sets the first `count` rows of `values`. A missing key gives its own row of `defaults` or else the first, and
  // is counted through `misses`.
  void Find(const Tensor& keys, int64_t count, const Tensor& defaults, bool default_per_key, Tensor& values,
            Misses& misses) const;
  // For a map of strings to int64. A missing key gives -1.
  int64_t FindId(std::string_view key) const;
  // Sets the first size() rows of each.
  void Export(Tensor& keys, Tensor& values) const;

  // When these throw, the map has the entries that it had.
  void InsertOrAssign(const Tensor& keys, const Tensor& values, int64_t row);
  // False, with nothing changed, when the key has another value.
  bool Insert(const Tensor& keys, const Tensor& values, int64_t row);
  void Remove(const Tensor& keys, int64_t row);

  void Reserve(int64_t entries);
  void ShrinkToFit();
  // The same, but only once most entries are gone, so that it is cheap after each removal.
  void ShrinkIfSparse();

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  struct Slot {
    uint32_t hash = 0;
    uint32_t entry = kEmpty;
  };

  size_t Home(uint32_t hash) const { return hash * slots_.size() >> 32; }
  size_t After(size_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }
  // The slot of the key, or the empty one where it belongs.
  size_t Probe(uint32_t hash, const Tensor& keys, int64_t row) const;
  void PrefetchEntries(std::span<const uint32_t> hashes) const;
  // The number of the entry that had the key already, or else kEmpty.
  uint32_t AddIfMissing(const Tensor& keys, const Tensor& values, int64_t row);
  void Vacate(size_t slot);
  void Reindex(int64_t entries);

  int64_t key_width_;
  int64_t value_width_;
  TableColumn keys_;
  TableColumn values_;
  ChargedVector<Slot> slots_;  // Never full.
  int64_t size_ = 0;
};

}  // namespace plateau::core
