#include "resource/table.h"

#include "base/pace.h"

namespace plateau::core {
namespace {

Shape Joined(Shape first, const Shape& second) {
  first.Extend(second);
  return first;
}

void CheckDType(std::string_view name, const Tensor& tensor, DType wanted) {
  if (tensor.dtype() != wanted) throw InvalidArgument("{}: the table has {}, got {}", name, wanted, tensor.dtype());
}

}  // namespace

Table::Table(std::shared_ptr<Budget> budget, const TableType& type)
    : account_{std::move(budget), Use::kTables}, type_(type) {}

Shape Table::BatchShape(const Tensor& keys) const {
  CheckDType("keys", keys, type_.key_dtype);
  if (type_.key_shape.rank() == 0) return keys.shape();
  const int rank = keys.rank() - type_.key_shape.rank();
  if (rank < 0 || keys.shape().Slice(rank, keys.rank()) != type_.key_shape) {
    throw InvalidArgument("keys: expected a shape that ends with {}, got {}", type_.key_shape, keys.shape());
  }
  return keys.shape().Slice(0, rank);
}

int64_t Table::CountEntries(const Tensor& keys, const Tensor& values) const {
  const Shape batch = BatchShape(keys), wanted = Joined(batch, type_.value_shape);
  CheckDType("values", values, type_.value_dtype);
  if (values.shape() != wanted) throw InvalidArgument("values: expected the shape {}, got {}", wanted, values.shape());
  return batch.size();
}

Tensor Table::AllocateValues(const Tensor& keys, const Tensor& defaults, Workspace& workspace) const {
  if (type_.key_shape.rank() + type_.value_shape.rank() + defaults.rank() == 0 && keys.dtype() == type_.key_dtype &&
      defaults.dtype() == type_.value_dtype) [[likely]]
    return Tensor::Allocate(workspace, type_.value_dtype, keys.shape());
  const Shape shape = Joined(BatchShape(keys), type_.value_shape);
  CheckDType("default_value", defaults, type_.value_dtype);
  if (defaults.shape() != type_.value_shape && defaults.shape() != shape) {
    throw InvalidArgument("default_value: expected the shape {} or {}, got {}", type_.value_shape, shape,
                          defaults.shape());
  }
  return Tensor::Allocate(workspace, type_.value_dtype, shape);
}

std::pair<Tensor, Tensor> Table::ExportEntries(const TableStore& store, Workspace& workspace) const {
  Tensor keys = Tensor::Allocate(workspace, type_.key_dtype, Joined({store.size()}, type_.key_shape));
  Tensor values = Tensor::Allocate(workspace, type_.value_dtype, Joined({store.size()}, type_.value_shape));
  store.Export(keys, values);
  return {std::move(keys), std::move(values)};
}

void StaticTable::Initialize(Callback<void(TableStore&)> fill) {
  initializing_.Lock();
  const auto unlock = [](RunLock* lock) { lock->Unlock(); };
  const std::unique_ptr<RunLock, decltype(unlock)> held(&initializing_);
  if (initialized()) return;
  TableStore store(account(), type());
  fill(store);
  store.ShrinkToFit();
  const ForkHold hold;
  store_ = std::move(store);
  initialized_.store(true, std::memory_order_release);
}

void StaticTable::AddEntry(TableStore& store, const Tensor& keys, const Tensor& values, int64_t row) {
  if (store.Insert(keys, values, row)) return;
  const std::string key = keys.dtype() == DType::kString  ? fmt::format("'{}'", keys.Values<String>()[row].view())
                          : keys.dtype() == DType::kInt64 ? std::to_string(keys.Values<int64_t>()[row])
                                                          : std::to_string(keys.Values<int32_t>()[row]);
  throw FailedPrecondition("the key {} is given two different values", key);
}

Tensor StaticTable::Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const {
  Tensor values = AllocateValues(keys, defaults, workspace);
  if (!initialized()) throw FailedPrecondition("the table is not initialised: run its initialiser first");
  // TensorFlow accepts a default for each key here, but uses only the first.
  store_.Find(keys, keys.size(), defaults, false, values, misses);
  return values;
}

int64_t StaticTable::FindId(std::string_view key) const {
  // The code is the one that TensorFlow Text's WordPiece gives.
  if (!initialized()) throw InvalidArgument("the table is not initialised: run its initialiser first");
  return store_.FindId(key);
}

void StaticTable::Insert(const Tensor& keys, const Tensor& values) {
  CountEntries(keys, values);
  throw Unimplemented("a static table takes no insertions");
}

void StaticTable::Remove(const Tensor& keys) {
  BatchShape(keys);
  throw Unimplemented("a static table takes no removals");
}

std::pair<Tensor, Tensor> StaticTable::Export(Workspace& workspace) const {
  if (!initialized()) throw Error(Code::kAborted, "the table is not initialised: run its initialiser first");
  return ExportEntries(store_, workspace);
}

void StaticTable::Import(const Tensor& keys, const Tensor& values) {
  const int64_t count = CountEntries(keys, values);
  if (count == 0) throw InvalidArgument("keys: a static table needs at least one");
  // Initialising twice is harmless. Like TensorFlow, this compares only the sizes.
  if (initialized() && count != size()) {
    throw FailedPrecondition("the table was initialised with {} entries, and is now given {}", size(), count);
  }
  Initialize([&](TableStore& store) {
    store.Reserve(count);
    for (const int64_t row : Paced(count)) AddEntry(store, keys, values, row);
  });
}

int64_t MutableTable::size() const {
  const std::shared_lock lock(mutex_);
  return store_.size();
}

Tensor MutableTable::Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const {
  Tensor values = AllocateValues(keys, defaults, workspace);
  const std::shared_lock lock(mutex_);
  store_.Find(keys, keys.size(), defaults, defaults.size() == values.size(), values, misses);
  return values;
}

int64_t MutableTable::FindId(std::string_view key) const {
  const std::shared_lock lock(mutex_);
  return store_.FindId(key);
}

void MutableTable::Insert(const Tensor& keys, const Tensor& values) {
  const int64_t count = CountEntries(keys, values);
  const DeadlineScope uninterrupted;
  const std::lock_guard lock(mutex_);
  for (int64_t row = 0; row < count; ++row) store_.InsertOrAssign(keys, values, row);
}

void MutableTable::Remove(const Tensor& keys) {
  const int64_t count = BatchShape(keys).size();
  const std::lock_guard lock(mutex_);
  for (int64_t row = 0; row < count; ++row) store_.Remove(keys, row);
  store_.ShrinkIfSparse();
}

std::pair<Tensor, Tensor> MutableTable::Export(Workspace& workspace) const {
  const std::shared_lock lock(mutex_);
  return ExportEntries(store_, workspace);
}

void MutableTable::Import(const Tensor& keys, const Tensor& values) {
  const int64_t count = CountEntries(keys, values);
  TableStore store(account(), type());
  store.Reserve(count);
  for (const int64_t row : Paced(count)) store.InsertOrAssign(keys, values, row);
  store.ShrinkToFit();
  const std::lock_guard lock(mutex_);
  std::swap(store_, store);
}

}  // namespace plateau::core
