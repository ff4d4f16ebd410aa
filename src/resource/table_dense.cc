#include "resource/table_dense.h"

#include <bit>

#include "base/arithmetic.h"
#include "base/pace.h"
#include "format/hashes.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

enum ReservedKey : size_t { kEmptyKey = 0, kDeletedKey = 1 };

uint64_t ElementHash(const Tensor& keys, int64_t index) {
  if (keys.dtype() == DType::kString) return MurmurHash64(keys.Values<String>()[index]);
  return keys.dtype() == DType::kInt64 ? keys.Values<int64_t>()[index] : keys.Values<int32_t>()[index];
}

// The hash by which TensorFlow places a key.
uint64_t BucketHash(const Tensor& keys, int64_t row, int64_t width) {
  if (width == 1) return ElementHash(keys, row);
  uint64_t hash = 0;
  for (int64_t i = 0; i < width; ++i) {
    hash ^= ElementHash(keys, row * width + i) + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4);
  }
  return hash;
}

void CheckBucketCount(int64_t count) {
  if (count >= 4 && std::has_single_bit(static_cast<uint64_t>(count))) return;
  throw InvalidArgument("expected a number of buckets that is a power of 2 and at least 4, got {}", count);
}

}  // namespace

DenseTable::DenseTable(std::shared_ptr<Budget> budget, const TableType& type, Buckets buckets, const Tensor& empty_key,
                       const Tensor& deleted_key)
    : Table(std::move(budget), type),
      reserved_(account(), type.key_dtype, type.key_shape.size()),
      buckets_(buckets),
      store_(account(), type) {
  CheckBucketCount(buckets.count);
  if (!(buckets.max_load > 0 && buckets.max_load < 1)) {
    throw InvalidArgument("max_load_factor: expected a value between 0 and 1, got {}", buckets.max_load);
  }
  if (empty_key.rank() > 1 || empty_key.size() == 0) {
    throw InvalidArgument("empty_key: expected a scalar or a vector with elements, got {}", empty_key.shape());
  }
  reserved_.Write(kEmptyKey, empty_key, 0);
  if (deleted_key.shape() != empty_key.shape() || reserved_.Equals(kEmptyKey, deleted_key, 0)) {
    throw InvalidArgument("deleted_key: expected the shape of empty_key and another value");
  }
  reserved_.Write(kDeletedKey, deleted_key, 0);
}

bool DenseTable::IsReserved(const Tensor& keys, int64_t row) const {
  return reserved_.Equals(kEmptyKey, keys, row) || reserved_.Equals(kDeletedKey, keys, row);
}

int64_t DenseTable::CountKeys(const Tensor& keys) const {
  const int64_t count = BatchShape(keys).size();
  if (count != (keys.rank() == 0 ? 1 : keys.dim(0))) {
    throw InvalidArgument("keys: expected a vector of keys of the shape {}, got {}", type().key_shape, keys.shape());
  }
  for (const int64_t row : Paced(count)) {
    if (IsReserved(keys, row)) throw InvalidArgument("keys: key {} is the table's empty_key or deleted_key", row);
  }
  return count;
}

int64_t DenseTable::size() const {
  const std::shared_lock lock(mutex_);
  return store_.size();
}

Tensor DenseTable::Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const {
  Tensor values = AllocateValues(keys, defaults, workspace);
  const int64_t count = CountKeys(keys);
  const std::shared_lock lock(mutex_);
  store_.Find(keys, count, defaults, false, values, misses);
  return values;
}

int64_t DenseTable::FindId(std::string_view key) const {
  const std::shared_lock lock(mutex_);
  return store_.FindId(key);
}

void DenseTable::Insert(const Tensor& keys, const Tensor& values) {
  CountEntries(keys, values);
  const int64_t count = CountKeys(keys);
  const DeadlineScope uninterrupted;
  const std::lock_guard lock(mutex_);
  while (static_cast<float>(store_.size() + count) > static_cast<float>(buckets_.count) * buckets_.max_load) {
    buckets_.count = CheckedMultiply(buckets_.count, 2);
  }
  for (int64_t row = 0; row < count; ++row) store_.InsertOrAssign(keys, values, row);
}

void DenseTable::Remove(const Tensor& keys) {
  const int64_t count = CountKeys(keys);
  const std::lock_guard lock(mutex_);
  for (int64_t row = 0; row < count; ++row) store_.Remove(keys, row);
  store_.ShrinkIfSparse();
}

std::pair<Tensor, Tensor> DenseTable::Export(Workspace& workspace) const {
  std::shared_lock lock(mutex_);
  auto [entry_keys, entry_values] = ExportEntries(store_, workspace);
  const int64_t count = buckets_.count;
  lock.unlock();

  const int64_t key_width = type().key_shape.size(), value_width = type().value_shape.size();
  Tensor keys = Tensor::Allocate(workspace, type().key_dtype, {count, key_width});
  Tensor values = Tensor::Allocate(workspace, type().value_dtype, {count, value_width});
  for (const int64_t bucket : Paced(count)) reserved_.Read(kEmptyKey, keys, bucket);
  FillZeros(values);
  for (const int64_t row : Paced(entry_keys.dim(0))) {
    // Growing steps reach every bucket, and there are no more entries than buckets.
    auto bucket = static_cast<int64_t>(BucketHash(entry_keys, row, key_width) & (count - 1));
    for (int64_t step = 1; !reserved_.Equals(kEmptyKey, keys, bucket); ++step) bucket = (bucket + step) & (count - 1);
    CopyElements(entry_keys, row * key_width, keys, bucket * key_width, key_width);
    CopyElements(entry_values, row * value_width, values, bucket * value_width, value_width);
  }
  entry_keys.Recycle(workspace);
  entry_values.Recycle(workspace);
  return {std::move(keys), std::move(values)};
}

void DenseTable::Import(const Tensor& keys, const Tensor& values) {
  const int64_t count = keys.rank() > 0 ? keys.dim(0) : 0;
  const Shape key_shape{count, type().key_shape.size()}, value_shape{count, type().value_shape.size()};
  if (keys.dtype() != type().key_dtype || keys.shape() != key_shape || values.dtype() != type().value_dtype ||
      values.shape() != value_shape) {
    throw InvalidArgument("expected buckets of {}{} and {}{}, got {} and {}", type().key_dtype, key_shape,
                          type().value_dtype, value_shape, keys, values);
  }
  CheckBucketCount(count);
  TableStore store(account(), type());
  for (const int64_t row : Paced(count)) {
    if (!IsReserved(keys, row)) store.InsertOrAssign(keys, values, row);
  }
  store.ShrinkToFit();
  const std::lock_guard lock(mutex_);
  std::swap(store_, store);
  buckets_.count = count;
}

}  // namespace plateau::core
