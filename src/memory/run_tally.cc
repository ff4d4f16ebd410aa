#include "memory/run_tally.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <exception>

namespace plateau::core {
namespace {

int64_t NowNanos() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1); }

}  // namespace

RunTally::Timer::Timer(RunTally& tally)
    : tally_(tally), exceptions_(std::uncaught_exceptions()), start_nanos_(NowNanos()) {}

RunTally::Timer::~Timer() { tally_.Add(NowNanos() - start_nanos_, std::uncaught_exceptions() > exceptions_); }

void RunTally::Add(int64_t nanos, bool has_failed) noexcept {
  const auto time = static_cast<uint64_t>(nanos);
  const int dropped_bits = std::max(0, static_cast<int>(std::bit_width(time)) - kBitsOfPrecision - 1);
  const int bucket = (dropped_bits << kBitsOfPrecision) + static_cast<int>(time >> dropped_bits);
  Counts& counts = counts_.Local();
  counts.buckets[std::min(bucket, kBucketCount - 1)].fetch_add(1, std::memory_order_relaxed);
  counts.total_nanos.fetch_add(time, std::memory_order_relaxed);
  if (has_failed) counts.failures.fetch_add(1, std::memory_order_relaxed);
}

RunStatistics RunTally::Read() const {
  RunStatistics statistics{};
  std::array<uint64_t, kBucketCount> runs_up_to{};
  for (const Counts& counts : counts_.All()) {
    statistics.failures += counts.failures;
    statistics.total_nanos += counts.total_nanos;
    for (int bucket = 0; bucket < kBucketCount; ++bucket) runs_up_to[bucket] += counts.buckets[bucket];
  }
  for (uint64_t& runs : runs_up_to) runs = statistics.runs += runs;
  const auto quantile = [&](double share) {
    const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(statistics.runs)));
    const auto bucket = static_cast<int>(std::ranges::lower_bound(runs_up_to, rank) - runs_up_to.begin());
    const int dropped_bits = std::max(0, (bucket >> kBitsOfPrecision) - 1);
    const auto shortest = static_cast<uint64_t>(bucket - (dropped_bits << kBitsOfPrecision)) << dropped_bits;
    return shortest + (uint64_t{1} << dropped_bits) / 2;
  };
  statistics.median_nanos = quantile(0.5);
  statistics.p99_nanos = quantile(0.99);
  statistics.longest_nanos = quantile(1);
  return statistics;
}

}  // namespace plateau::core
