// The lock of a tf.CriticalSection.
#include "base/mutex.h"

#include <atomic>

#include "ops/op.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

// Held by one run at a time. A run takes its steps in turn, so it may hold the mutex twice: it must not wait for
// itself.
class RunMutex final : public Object {
 public:
  static constexpr std::string_view kKind = "mutex";
  std::string_view kind() const override { return kKind; }

  void Acquire(const Run& run) {
    if (lock_.IsAbandoned()) throw FailedPrecondition("another thread was in the section when the process forked");
    if (holder_ != &run.workspace) lock_.Lock();
    holder_ = &run.workspace;
    ++holds_;
  }

  void Release() {
    if (--holds_ > 0) return;
    holder_ = nullptr;
    lock_.Unlock();
  }

 private:
  RunLock lock_;
  std::atomic<const Workspace*> holder_ = nullptr;
  std::atomic<int64_t> holds_ = 0;
};

// Holds the mutex as long as a tensor refers to it, which ends with ConsumeMutexLock or with a failed run.
class Hold final : public Object {
 public:
  static constexpr std::string_view kKind = "mutex lock";

  Hold(std::shared_ptr<RunMutex> mutex, const Run& run) : mutex_(std::move(mutex)) { mutex_->Acquire(run); }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() override { mutex_->Release(); }

  std::string_view kind() const override { return kKind; }

 private:
  const std::shared_ptr<RunMutex> mutex_;
};

Kernel PrepareOpen(const Attrs& attrs) {
  return [name = "mutex:" + attrs.ResourceName()](KernelContext& c) {
    const auto create = [] { return std::make_shared<RunMutex>(); };
    c.SetHandleOutput(0, DType::kResource, c.run().resources.FindOrCreate<RunMutex>(name, create));
  };
}

void Lock(KernelContext& c) {
  c.SetHandleOutput(0, DType::kVariant, std::make_shared<Hold>(c.Input(0).Share<RunMutex>(), c.run()));
}

void Consume(KernelContext& c) { c.Input(0, "mutex_lock", 0).As<Hold>(); }

constexpr OpDef kOps[] = {
    {"MutexV2", "-> resource: resource; container = '', shared_name = ''", PrepareOpen, kOpensResource},
    {"MutexLock", "mutex: resource -> mutex_lock: variant", Plain<Lock>, kStateful},
    {"ConsumeMutexLock", "mutex_lock: variant ->", Plain<Consume>, kStateful},
};
const OpFamily kFamily("State", kOps);

}  // namespace
}  // namespace plateau::core
