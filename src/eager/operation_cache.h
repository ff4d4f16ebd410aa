#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/mutex.h"
#include "eager/operation.h"

namespace plateau::core::eager {

// The latest operations, by keys that hold no shape. It is bounded. Safe on any thread.
class OperationCache {
 public:
  std::shared_ptr<const Operation> Find(const std::string& key);
  // Returns false if it had to be emptied first.
  bool Insert(std::string key, std::shared_ptr<const Operation> operation);
  void Clear();

 private:
  using Operations = std::unordered_map<std::string, std::shared_ptr<const Operation>>;

  Mutex mutex_;
  Operations operations_;
  size_t key_bytes_ = 0;
};

}  // namespace plateau::core::eager
