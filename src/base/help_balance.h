#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace plateau::core {

// The time that workers have lately saved their callers. On a busy machine they lose time instead, because a caller
// must wait for a worker that was descheduled in the middle of a chunk. Callers then work alone for so long that the
// loss is a small share of their time. Safe on any thread; a lost update does no harm.
class HelpBalance {
 public:
  bool IsHelpWanted(int64_t now) const { return now >= alone_until_.load(std::memory_order_relaxed); }

  // `saved` is negative for a loss. Times are in nanoseconds.
  void Add(int64_t saved, int64_t now) {
    const int64_t balance = balance_.load(std::memory_order_relaxed) + saved;
    balance_.store(std::clamp<int64_t>(balance, 0, kMostSaved), std::memory_order_relaxed);
    if (balance < 0)
      alone_until_.store(now + std::min(-balance * kAlonePerLoss, kLongestAlone), std::memory_order_relaxed);
  }

 private:
  // Enough to ride out one interruption, and soon used up once the machine is busy.
  static constexpr int64_t kMostSaved = 5'000'000;
  static constexpr int64_t kAlonePerLoss = 50, kLongestAlone = 500'000'000;

  std::atomic<int64_t> balance_{kMostSaved};
  std::atomic<int64_t> alone_until_{0};
};

}  // namespace plateau::core
