#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/per_cpu.h"
#include "memory/budget.h"

namespace plateau::core {

// The counters of one budget, each with its peak. Safe on any thread.
//
// Every request adds and subtracts a little, and callers must not fight over a cache line for that. So a small amount
// that is subtracted stays in the shared counter as a credit of its CPU, from which the next addition is paid. Reading
// leaves the credits out, and they are called in before a peak rises or a limit refuses.
class Gauges {
 public:
  static constexpr int kTotal = 0;
  static constexpr int BytesOf(Use use) { return 1 + static_cast<int>(use); }
  static constexpr int CountOf(Use use) { return 1 + kUseCount + static_cast<int>(use); }

  size_t Value(int gauge) const;
  // With the credits, which takes no look at other CPUs' lines.
  size_t UpperBound(int gauge) const { return shared_[gauge].value.load(std::memory_order_relaxed); }
  size_t Peak(int gauge) const { return shared_[gauge].peak.load(std::memory_order_relaxed); }

  bool TryAdd(int gauge, size_t amount, size_t limit);
  void Add(int gauge, size_t amount) { TryAdd(gauge, amount, SIZE_MAX); }
  void Subtract(int gauge, size_t amount);

 private:
  static constexpr int kCount = 1 + 2 * kUseCount;
  static constexpr uint32_t kMostCredit = 64 << 10;

  struct Shared {
    std::atomic<size_t> value{0};
    std::atomic<size_t> peak{0};
  };

  void CallInCredits(int gauge);

  std::array<Shared, kCount> shared_;
  PerCpu<std::array<std::atomic<uint32_t>, kCount>> credits_;
};

}  // namespace plateau::core
