#include "base/worker_pool.h"

#include <time.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>

#include "base/deadline.h"
#include "base/float_mode.h"
#include "base/fork.h"
#include "base/help_balance.h"
#include "base/per_cpu.h"
#include "base/thread.h"

namespace plateau::core {
namespace {

// Long enough to bridge the small steps between two large ones; waking a sleeping thread costs about as much.
constexpr int64_t kSpinNanos = 50'000;

// Returns whether `done` came true before the time to spin ran out.
bool SpinUntil(Callback<bool()> done) {
  const int64_t end = MonotonicNanos() + kSpinNanos;
  while (!done()) {
    if (MonotonicNanos() > end) return false;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  return true;
}

int64_t ThreadCpuNanos() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1'000'000'000 + used.tv_nsec;
}

// One call of RunChunks. It lives on the caller's stack.
struct Job {
  // Returns how many chunks it took.
  int64_t Work(int worker) noexcept {
    int64_t taken = 0;
    try {
      for (int64_t index = next++; index < count; index = next++, ++taken) chunk(worker, index);
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) error = std::current_exception();
    }
    return taken;
  }

  const Callback<void(int, int64_t)> chunk;
  const int64_t count;
  const int threads;
  std::atomic<int64_t> next{0};
  std::atomic<int> helpers{0};  // Workers that may still touch the job.
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  int joined = 1;  // This and `later` are guarded by the pool's mutex.
  Job* later = nullptr;
};

class Pool {
 public:
  // Never destroyed, since its threads outlive main.
  static Pool& Get() {
    static Pool* const pool = [] {
      // A child has none of the threads, so it starts over, whatever state they were in.
      AfterForkInChild([] { new (&Get()) Pool(); });
      return new Pool();
    }();
    return *pool;
  }

  void Offer(Job& job) {
    std::unique_lock lock(mutex_);
    job.later = jobs_;
    jobs_ = &job;
    const int wanted = std::min(job.threads, AvailableThreads()) - 1;
    while (workers_ < wanted && StartBackgroundThread("plateau-worker", [] { Get().Serve(); })) ++workers_;
    const int to_wake = std::min<int>(wanted, sleepers_);
    lock.unlock();
    ++offers_;
    for (int i = 0; i < to_wake; ++i) offered_.notify_one();
  }

  bool IsAWorkerAwake() const {
    return sleepers_.load(std::memory_order_relaxed) < workers_.load(std::memory_order_relaxed);
  }

  HelpBalance& balance() { return balance_; }
  std::atomic<int>& BusyCallersHere() { return busy_callers_[CurrentCpu() % std::size(busy_callers_)].count; }

  // The CPUs for one caller and its workers.
  int FreeThreads() const {
    int busy = 0;
    for (const BusyCallers& some : std::span(busy_callers_).first(std::min<size_t>(CpuCountRoundedUp(), kCountedCpus)))
      busy += some.count.load(std::memory_order_relaxed);
    return AvailableThreads() - std::max(busy - 1, 0);
  }

  // Returns once no worker can touch the job.
  void Withdraw(Job& job) {
    std::unique_lock lock(mutex_);
    Job** link = &jobs_;
    while (*link != &job) link = &(*link)->later;
    *link = job.later;
    lock.unlock();
    const auto deserted = [&] { return job.helpers == 0; };
    if (SpinUntil(deserted)) return;
    lock.lock();
    left_.wait(lock, deserted);
  }

 private:
  static constexpr size_t kCountedCpus = 16;

  struct alignas(128) BusyCallers {
    std::atomic<int> count{0};
  };

  Job* OpenJob() const {
    Job* job = jobs_;
    while (job != nullptr && (job->joined == job->threads || job->next >= job->count)) job = job->later;
    return job;
  }

  [[noreturn]] void Serve() {
    const ScopedFloatMode float_mode;
    std::unique_lock lock(mutex_);
    while (true) {
      const uint64_t seen = offers_;
      if (Job* job = OpenJob()) {
        const int worker = job->joined++;
        ++job->helpers;
        lock.unlock();
        job->Work(worker);
        lock.lock();
        --job->helpers;
        left_.notify_all();
        continue;
      }
      lock.unlock();
      const bool offered = SpinUntil([&] { return offers_ != seen; });
      lock.lock();
      if (offered || OpenJob() != nullptr) continue;
      ++sleepers_;
      offered_.wait(lock);
      --sleepers_;
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable left_;
  std::atomic<uint64_t> offers_{0};
  Job* jobs_ = nullptr;
  std::atomic<int> workers_{0};  // These two change only under the mutex.
  std::atomic<int> sleepers_{0};
  HelpBalance balance_;
  BusyCallers busy_callers_[kCountedCpus];
};

}  // namespace

BusyCaller::BusyCaller() : count_(Pool::Get().BusyCallersHere()) { count_.fetch_add(1, std::memory_order_relaxed); }

int ThreadsForARun(int threads) { return threads > 1 && !Pool::Get().balance().IsCpuLackingNow() ? threads : 1; }

int ThreadsWorthUsing(int threads) {
  if (threads <= 1) return 1;
  Pool& pool = Pool::Get();
  const int64_t now = MonotonicNanos();
  if (!pool.balance().IsHelpWanted(now)) return 1;
  const int free = pool.FreeThreads();
  if (free <= 1) pool.balance().AddCrowding(now);
  return std::clamp(free, 1, threads);
}

bool IsAWorkerAwake() { return Pool::Get().IsAWorkerAwake(); }

void RunChunks(int64_t count, int threads, Callback<void(int, int64_t)> chunk) {
  if (count <= 1 || threads <= 1) {
    for (int64_t index = 0; index < count; ++index) chunk(0, index);
    return;
  }
  Job job{chunk, count, static_cast<int>(std::min<int64_t>(threads, count))};
  Pool& pool = Pool::Get();
  const int64_t start = MonotonicNanos();
  pool.Offer(job);
  // By the CPU's time, since a worker may be taking turns with the caller on one CPU.
  const int64_t cpu_start = ThreadCpuNanos();
  const int64_t taken = job.Work(0);
  const int64_t alone = taken == 0 ? 0 : (ThreadCpuNanos() - cpu_start) / taken * count;
  pool.Withdraw(job);
  if (job.error) std::rethrow_exception(job.error);
  pool.balance().AddLoop(start, MonotonicNanos(), alone, /*was_helped=*/taken < count);
}

}  // namespace plateau::core
