// The locks of the core. A forked child never finds one of them held by a thread that it lacks, or else can tell.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <shared_mutex>

#include "base/fork.h"
#include "base/signal.h"

namespace plateau::core {

// For bounded work: a fork waits until it is released. The names are those that the standard's lock guards call.
// NOLINTBEGIN(readability-identifier-naming)
template <class Inner>
class ForkSafe {
 public:
  void lock() {
    ForkHold::Enter();
    inner_.lock();
  }
  bool try_lock() {
    ForkHold::Enter();
    if (inner_.try_lock()) return true;
    ForkHold::Leave();
    return false;
  }
  void unlock() {
    inner_.unlock();
    ForkHold::Leave();
  }
  void lock_shared() {
    ForkHold::Enter();
    inner_.lock_shared();
  }
  void unlock_shared() {
    inner_.unlock_shared();
    ForkHold::Leave();
  }

 private:
  Inner inner_;
};
// NOLINTEND(readability-identifier-naming)

using Mutex = ForkSafe<std::mutex>;
using SharedMutex = ForkSafe<std::shared_mutex>;

// For work that may last as long as a run. Waiting for it heeds the deadline, and a fork does not wait for it.
class RunLock {
 public:
  // Also takes it if it is abandoned.
  bool TryLock() {
    uint32_t holder = holder_;
    return holder != Mark() && holder_.compare_exchange_strong(holder, Mark());
  }
  void Lock() {
    Await([this] { return TryLock(); });
  }
  // For a caller that has more to do between its tries.
  void Await(Callback<bool()> try_lock) { released_.Await(Deadline::Current(), try_lock); }
  void Unlock() noexcept {
    holder_ = 0;
    released_.Notify();
  }

  // Whether its holder was left behind in a fork, so that what it guards may be half changed.
  bool IsAbandoned() const {
    const uint32_t holder = holder_;
    return holder != 0 && holder != Mark();
  }

 private:
  static uint32_t Mark() { return ForkCount() + 1; }

  std::atomic<uint32_t> holder_{0};
  Signal released_;
};

}  // namespace plateau::core
