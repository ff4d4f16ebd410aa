#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/mutex.h"
#include "eager/operation.h"

namespace plateau::core::eager {

// The latest operations, by keys that hold no shape. Safe on any thread.
class OperationCache {
 public:
  // Several times what a model uses. Only attributes that keep changing, such as the length of a list, can fill it.
  static constexpr size_t kUsualSize = 512;

  // One is dropped only after about half this many others have been used in its place.
  explicit OperationCache(size_t most) : most_(most) {}

  std::shared_ptr<const Operation> Find(const std::string& key);
  // Returns the one that is cached, which another thread may have made first.
  std::shared_ptr<const Operation> Insert(std::string key, std::shared_ptr<const Operation> operation);
  void EraseIf(Callback<bool(const Operation&)> is_outdated);
  void Clear();

 private:
  using Operations = std::unordered_map<std::string, std::shared_ptr<const Operation>>;

  const size_t most_;
  Mutex mutex_;
  Operations recent_;
  Operations older_;
  size_t recent_key_bytes_ = 0;
};

}  // namespace plateau::core::eager
