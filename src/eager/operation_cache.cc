#include "eager/operation_cache.h"

namespace plateau::core::eager {

std::shared_ptr<const Operation> OperationCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = recent_.find(key); found != recent_.end()) return found->second;
  Operations::node_type older = older_.extract(key);
  if (!older) return nullptr;
  recent_key_bytes_ += key.size();
  return recent_.insert(std::move(older)).position->second;
}

std::shared_ptr<const Operation> OperationCache::Insert(std::string key, std::shared_ptr<const Operation> operation) {
  constexpr size_t kMostKeyBytes = size_t{1} << 20;
  Operations dropped;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  if (recent_.size() >= most_ / 2 || recent_key_bytes_ > kMostKeyBytes) {
    dropped = std::exchange(older_, std::exchange(recent_, {}));
    recent_key_bytes_ = 0;
  }
  recent_key_bytes_ += key.size();
  return recent_.emplace(std::move(key), std::move(operation)).first->second;
}

void OperationCache::EraseIf(Callback<bool(const Operation&)> is_outdated) {
  const std::lock_guard lock(mutex_);
  for (Operations* operations : {&recent_, &older_})
    std::erase_if(*operations, [&](const auto& entry) { return is_outdated(*entry.second); });
}

void OperationCache::Clear() {
  Operations dropped[2];
  const std::lock_guard lock(mutex_);
  dropped[0].swap(recent_);
  dropped[1].swap(older_);
  recent_key_bytes_ = 0;
}

}  // namespace plateau::core::eager
