#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "base/error.h"

namespace plateau::core {

// Counts the calls in progress, so that closing can wait for them. Passing through takes no lock while it is open.
class Gate {
 public:
  class Pass {
   public:
    explicit Pass(Gate& gate) : gate_(gate) {
      if (!gate.TryEnter()) throw Cancelled("the session has been closed");
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { gate_.Leave(); }

   private:
    Gate& gate_;
  };

  bool TryEnter() { return AddWhileOpen(1); }

  void Leave() {
    if (AddWhileOpen(-1)) return;
    // Under the lock, so that Close cannot return, and the gate be destroyed, before this is done with it.
    const std::lock_guard lock(mutex_);
    --state_;
    left_.notify_all();
  }

  // Returns once no call is inside.
  void Close() {
    std::unique_lock lock(mutex_);
    state_ |= kClosed;
    left_.wait(lock, [&] { return state_ == kClosed; });
  }

 private:
  static constexpr int64_t kClosed = int64_t{1} << 62;

  bool AddWhileOpen(int64_t change) {
    int64_t state = state_.load(std::memory_order_relaxed);
    while (state < kClosed && !state_.compare_exchange_weak(state, state + change)) {
    }
    return state < kClosed;
  }

  std::atomic<int64_t> state_{0};
  std::mutex mutex_;
  std::condition_variable left_;
};

}  // namespace plateau::core
