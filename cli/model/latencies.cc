#include "cli/model/latencies.h"

#include <algorithm>
#include <cmath>

namespace plateau::core {
namespace {

constexpr double kShortest = 1e-9;
constexpr double kBucketsPerDoubling = 70;
constexpr int kBucketCount = 70 * 42;  // Enough buckets for durations of more than an hour.

}  // namespace

Latencies::Latencies() : buckets_(kBucketCount) {}

void Latencies::Add(double seconds) {
  const double bucket = std::log2(std::max(seconds / kShortest, 1.0)) * kBucketsPerDoubling;
  ++buckets_[static_cast<size_t>(std::min<double>(bucket, kBucketCount - 1))];
  ++count_;
  total_ += seconds;
}

void Latencies::Merge(const Latencies& other) {
  for (int i = 0; i < kBucketCount; ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  total_ += other.total_;
}

double Latencies::Quantile(double fraction) const {
  int64_t seen = 0;
  for (int i = 0; i < kBucketCount; ++i) {
    seen += buckets_[i];
    if (seen > 0 && static_cast<double>(seen) >= fraction * static_cast<double>(count_)) {
      return kShortest * std::exp2((i + 0.5) / kBucketsPerDoubling);
    }
  }
  return 0;
}

}  // namespace plateau::core
