#include "eager/operation_cache.h"

namespace plateau::core::eager {
namespace {

// Several times what a model uses. Only attributes that keep changing, such as the length of a list, can fill it.
constexpr size_t kMostOperations = 512, kMostKeyBytes = size_t{1} << 20;

}  // namespace

std::shared_ptr<const Operation> OperationCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = operations_.find(key);
  return found == operations_.end() ? nullptr : found->second;
}

bool OperationCache::Insert(std::string key, std::shared_ptr<const Operation> operation) {
  Operations dropped;  // Most take microseconds to make again. They are freed after the lock is released.
  const std::lock_guard lock(mutex_);
  if (operations_.size() == kMostOperations || key_bytes_ > kMostKeyBytes) {
    dropped.swap(operations_);
    key_bytes_ = 0;
  }
  key_bytes_ += key.size();
  operations_.emplace(std::move(key), std::move(operation));
  return dropped.empty();
}

void OperationCache::Clear() {
  Operations dropped;
  const std::lock_guard lock(mutex_);
  dropped.swap(operations_);
  key_bytes_ = 0;
}

}  // namespace plateau::core::eager
