#pragma once

#include <memory>
#include <string_view>

#include "base/mutex.h"
#include "tensor/object.h"

namespace plateau::core {

// A resource that is opened empty, and then given its contents in one piece. Safe on any thread.
class Loadable : public Object {
 public:
  virtual bool loaded() const = 0;
};

template <class Contents>
class LoadableOf final : public Loadable {
 public:
  static constexpr std::string_view kKind = Contents::kKind;

  std::string_view kind() const override { return kKind; }
  bool loaded() const override { return contents() != nullptr; }

  // Null before the first load. A run that holds the contents is not disturbed by another load.
  std::shared_ptr<const Contents> contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }
  void Load(std::shared_ptr<const Contents> contents) {
    const std::lock_guard lock(mutex_);
    contents_.swap(contents);
  }

 private:
  mutable Mutex mutex_;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace plateau::core
