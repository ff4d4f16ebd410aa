#include "ops/run.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/worker_pool.h"
#include "ops/step_observer.h"

namespace plateau::core {
namespace {

// In simple operations. Below the first, handing a range to another thread costs more than it saves. The second keeps
// ranges short enough for a deadline to be noticed.
constexpr double kCheapestRange = 100e3;
constexpr double kDearestRange = 2e6;
// A cost leaves out what it takes to start on an item, and to fault its pages in.
constexpr double kMostItems = 1 << 16;
// Less is over before a sleeping worker arrives, and the caller would only pay for waking it.
constexpr double kWorthWaking = 1e6;
// A few for each thread, so that one that starts late or is interrupted holds up little.
constexpr int kRangesPerThread = 4;

int64_t CountRanges(int64_t count, int64_t cost, int threads) {
  const double total = static_cast<double>(count) * static_cast<double>(std::max<int64_t>(cost, 1));
  const double for_threads = threads > 1 ? std::min<double>(total / kCheapestRange, threads * kRangesPerThread) : 1;
  const auto ranges = static_cast<int64_t>(
      std::clamp(std::max({for_threads, total / kDearestRange, static_cast<double>(count) / kMostItems}), 1.0, 1e9));
  return std::min(ranges > threads ? ranges - ranges % threads : ranges, count);
}

}  // namespace

void Run::Observe(int64_t flops, const char* slow_path) const {
  observer->notes.flops += flops;
  if (observer->notes.slow_path == nullptr) observer->notes.slow_path = slow_path;
}

void Run::ParallelFor(int64_t count, int64_t cost, Callback<void(int64_t, int64_t)> body) const {
  ParallelForWorkers(count, cost, [&](int, int64_t begin, int64_t end) { body(begin, end); });
}

void Run::ParallelForWorkers(int64_t count, int64_t cost, Callback<void(int, int64_t, int64_t)> body) const {
  if (count <= 0) return;
  const double total = static_cast<double>(count) * static_cast<double>(cost);
  if (total < 2 * kCheapestRange || (total < kWorthWaking && !IsAWorkerAwake())) return body(0, 0, count);
  const int usable = ThreadsWorthUsing(threads);
  const int64_t ranges = CountRanges(count, cost, usable), length = count / ranges, longer = count % ranges;
  const Deadline& deadline = Deadline::Current();
  RunChunks(ranges, usable, [&](int worker, int64_t range) {
    const DeadlineScope scope(deadline);
    deadline.Check();
    const int64_t begin = range * length + std::min(range, longer);
    body(worker, begin, begin + length + (range < longer));
  });
}

}  // namespace plateau::core
