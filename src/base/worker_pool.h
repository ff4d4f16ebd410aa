// The process's one pool of workers.
//
// A caller offers chunks of a loop and takes those that no worker has started, so a busy pool never delays it.
// Workers start on first use, restart after fork, flush denormals as a run does, and use no CPU when idle.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/callback.h"

namespace plateau::core {

// The threads that the process can keep busy, by its affinity and its cgroup's quota.
int AvailableThreads();

// Calls `chunk(worker, index)` once for each index in [0, count), on at most `threads` threads. `worker` is below
// `threads` and is never in use twice at once, so it can pick a scratch buffer. A chunk must not block.
// Rethrows the first exception, after every chunk that started has ended.
void RunChunks(int64_t count, int threads, Callback<void(int worker, int64_t index)> chunk);

// Marks a thread as being in a run. Workers leave a CPU to each such thread, since taking turns with one slows both.
class BusyCaller {
 public:
  BusyCaller();
  BusyCaller(const BusyCaller&) = delete;
  BusyCaller& operator=(const BusyCaller&) = delete;
  ~BusyCaller() { count_.fetch_sub(1, std::memory_order_relaxed); }

 private:
  std::atomic<int>& count_;
};

// The threads for a run that starts now: `threads`, or one if workers have lately found no CPU.
int ThreadsForARun(int threads);
// How many of `threads` are likely to make a loop faster now, given the other callers and how workers have lately done.
int ThreadsWorthUsing(int threads);

// Whether an offer is likely to find a worker that need not be woken.
bool IsAWorkerAwake();

}  // namespace plateau::core
