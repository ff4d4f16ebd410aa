#pragma once

#include "base/mutex.h"
#include "resource/table.h"

namespace plateau::core {

// TensorFlow's MutableDenseHashTable, whose keys may be vectors.
//
// There it is an array of buckets, most of which hold a reserved "empty" or "deleted" key, and a checkpoint has that
// array. Here only the entries are kept: an export lays them out in buckets, where TensorFlow would look for them.
class DenseTable final : public Table {
 public:
  struct Buckets {
    int64_t count = 0;
    float max_load = 0;
  };

  DenseTable(std::shared_ptr<Budget> budget, const TableType& type, Buckets buckets, const Tensor& empty_key,
             const Tensor& deleted_key);

  int64_t size() const override;
  Tensor Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const override;
  int64_t FindId(std::string_view key) const override;
  void Insert(const Tensor& keys, const Tensor& values) override;
  void Remove(const Tensor& keys) override;
  std::pair<Tensor, Tensor> Export(Workspace& workspace) const override;
  void Import(const Tensor& keys, const Tensor& values) override;

 private:
  bool IsReserved(const Tensor& keys, int64_t row) const;
  // Refuses reserved keys.
  int64_t CountKeys(const Tensor& keys) const;

  TableColumn reserved_;  // The empty key, then the deleted one.

  mutable SharedMutex mutex_;
  Buckets buckets_;
  TableStore store_;
};

}  // namespace plateau::core
