#include "memory/gauges.h"

#include <algorithm>

namespace plateau::core {

size_t Gauges::Value(int gauge) const {
  size_t credit = 0;
  for (const auto& credits : credits_.All()) credit += credits[gauge].load(std::memory_order_relaxed);
  return std::max(UpperBound(gauge), credit) - credit;
}

bool Gauges::TryAdd(int gauge, size_t amount, size_t limit) {
  Shared& shared = shared_[gauge];
  std::atomic<uint32_t>& credit = credits_.Local()[gauge];
  // A limit may have been lowered since the credit was granted.
  for (uint32_t held = credit.load(std::memory_order_relaxed); held >= amount && UpperBound(gauge) <= limit;) {
    if (credit.compare_exchange_weak(held, held - static_cast<uint32_t>(amount), std::memory_order_relaxed))
      return true;
  }
  const auto fits = [&](size_t value, size_t most) { return amount <= most && value <= most - amount; };
  if (!fits(UpperBound(gauge), std::min(limit, Peak(gauge)))) CallInCredits(gauge);
  size_t before = UpperBound(gauge);
  do {
    if (!fits(before, limit)) return false;
  } while (!shared.value.compare_exchange_weak(before, before + amount, std::memory_order_relaxed));
  size_t peak = Peak(gauge);
  while (peak < before + amount &&
         !shared.peak.compare_exchange_weak(peak, before + amount, std::memory_order_relaxed)) {
  }
  return true;
}

void Gauges::Subtract(int gauge, size_t amount) {
  std::atomic<uint32_t>& credit = credits_.Local()[gauge];
  for (uint32_t held = credit.load(std::memory_order_relaxed); amount <= kMostCredit - held;) {
    if (credit.compare_exchange_weak(held, held + static_cast<uint32_t>(amount), std::memory_order_relaxed)) return;
  }
  shared_[gauge].value.fetch_sub(amount, std::memory_order_relaxed);
}

void Gauges::CallInCredits(int gauge) {
  for (auto& credits : credits_.All()) {
    if (credits[gauge].load(std::memory_order_relaxed) == 0) continue;
    shared_[gauge].value.fetch_sub(credits[gauge].exchange(0, std::memory_order_relaxed), std::memory_order_relaxed);
  }
}

}  // namespace plateau::core
