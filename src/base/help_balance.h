#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/deadline.h"

namespace plateau::core {

// Whether workers have lately saved their callers time. On a busy machine they do not: they come too late, or a caller
// must wait for one that was descheduled in the middle of a chunk. Callers then work alone for so long that the loss is
// a small share of their time. Times are in nanoseconds. Safe on any thread; a lost update does no harm.
class HelpBalance {
 public:
  // For one loop.
  bool IsHelpWanted(int64_t now) const { return now >= alone_until_ && !IsCpuLacking(now); }
  // For a whole run, whose kernels would cut their work into smaller and less efficient parts for no one.
  bool IsCpuLacking(int64_t now) const { return now < cpu_lacking_until_; }
  // The same, but it reads the clock only if it must, which is a fiftieth of a small model's run.
  bool IsCpuLackingNow() {
    int64_t until = cpu_lacking_until_;
    if (until == 0) return false;
    if (MonotonicNanos() < until) return true;
    cpu_lacking_until_.compare_exchange_strong(until, 0);
    return false;
  }

  // For a loop that was offered to workers, and would have taken its caller `alone`.
  void AddLoop(int64_t start, int64_t end, int64_t alone, bool was_helped) {
    const int64_t balance = balance_ + alone - (end - start);
    balance_ = std::clamp<int64_t>(balance, 0, kMostSaved);
    if (balance < 0) {
      std::atomic<int64_t>& until = -balance > kLongestWaking ? cpu_lacking_until_ : alone_until_;
      until = end + std::min(-balance * kAlonePerLoss, kLongestAlone);
    }
    unhelped_ = was_helped ? 0 : unhelped_ + std::max<int64_t>(end - start - kLongestWaking, 0);
    if (unhelped_ < kMostUnhelped) return;
    unhelped_ = 0;
    cpu_lacking_until_ = std::max<int64_t>(cpu_lacking_until_, end + kAlonePerLoss * kMostUnhelped);
  }

  // For a loop that found a caller on every CPU.
  void AddCrowding(int64_t now) { cpu_lacking_until_ = now + kAloneAfterCrowding; }

 private:
  // Enough to ride out one interruption, and soon used up once the machine is busy.
  static constexpr int64_t kMostSaved = 5'000'000;
  static constexpr int64_t kAlonePerLoss = 50, kLongestAlone = 500'000'000;
  // A worker that takes longer to come is waiting for a CPU.
  static constexpr int64_t kLongestWaking = 100'000;
  static constexpr int64_t kMostUnhelped = 2'000'000;
  static constexpr int64_t kAloneAfterCrowding = 10'000'000;

  std::atomic<int64_t> balance_{kMostSaved};
  std::atomic<int64_t> unhelped_{0};  // The time that loops have gone without a worker, since the last that had one.
  // Every run reads these, so they are apart from what each loop writes.
  alignas(128) std::atomic<int64_t> alone_until_{0};
  std::atomic<int64_t> cpu_lacking_until_{0};
};

}  // namespace plateau::core
