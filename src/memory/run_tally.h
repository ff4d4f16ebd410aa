#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/per_cpu.h"
#include "memory/ledger.h"

namespace plateau::core {

// Counts a model's runs by how long they took, in a fixed amount of memory. Safe on any thread.
class RunTally {
 public:
  // Counts the time until it is destroyed as one run, which has failed if an exception destroys it.
  class Timer {
   public:
    explicit Timer(RunTally& tally);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

   private:
    RunTally& tally_;
    const int exceptions_;
    const int64_t start_nanos_;
  };

  void Add(int64_t nanos, bool has_failed) noexcept;
  RunStatistics Read() const;

 private:
  // Each doubling of the time has eight buckets, up to about an hour.
  static constexpr int kBitsOfPrecision = 3, kBucketCount = 40 << kBitsOfPrecision;

  struct Counts {
    std::array<std::atomic<uint64_t>, kBucketCount> buckets;
    std::atomic<uint64_t> total_nanos;
    std::atomic<uint64_t> failures;
  };

  PerCpu<Counts, 8> counts_;
};

}  // namespace plateau::core
