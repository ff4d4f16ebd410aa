#include "memory/janitor.h"

#include <semaphore.h>
#include <time.h>

#include <atomic>
#include <vector>

#include "base/mutex.h"
#include "base/thread.h"
#include "memory/pages.h"
#include "memory/spare_mappings.h"

namespace plateau::core {
namespace {

// Memory goes at the second sweep after its last use, and malloc's share of it at the third.
constexpr timespec kSweepInterval{0, 500'000'000};

class Janitor {
 public:
  // Never destroyed, since its thread outlives main.
  static Janitor& Get() {
    static Janitor* const janitor = [] {
      AfterForkInChild([] { Get().ForgetThread(); });
      return new Janitor();
    }();
    return *janitor;
  }

  void Add(Cache& cache, const Budget& budget) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({&cache, &budget});
  }

  void Remove(const Cache& cache) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const Entry& entry) { return entry.cache == &cache; });
  }

  void Drop(const Budget& budget) {
    const bool all = &budget == Budget::Process().get();
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_) {
      if (all || entry.budget == &budget) entry.cache->Drop();
    }
    if (all) DropSpareMappings();
  }

  // Takes no lock, since freeing memory during a sweep can lead here.
  void Wake() {
    if (wanted_.load() || wanted_.exchange(true)) return;
    if (!started_.exchange(true) && !StartBackgroundThread("plateau-janitor", [] { Get().Serve(); })) {
      started_ = false;
      wanted_ = false;
      return;
    }
    sem_post(&woken_);
  }

 private:
  struct Entry {
    Cache* cache;
    const Budget* budget;
  };

  Janitor() { ForgetThread(); }

  void ForgetThread() {
    sem_init(&woken_, 0, 0);
    started_ = false;
    wanted_ = false;
  }

  [[noreturn]] void Serve() {
    while (true) {
      if (sem_wait(&woken_) != 0) continue;
      nanosleep(&kSweepInterval, nullptr);
      wanted_ = false;
      if (Sweep()) Wake();
    }
  }

  bool Sweep() {
    const std::lock_guard lock(mutex_);
    bool more = false;
    for (const Entry& entry : entries_) more |= entry.cache->Sweep();
    more |= SweepSpareMappings();
    return TrimHeap() || more;
  }

  Mutex mutex_;  // Held while a cache is called, so that one cannot be destroyed under the call.
  std::vector<Entry> entries_;
  sem_t woken_{};
  std::atomic<bool> started_;
  std::atomic<bool> wanted_;
};

}  // namespace

CacheRegistration::CacheRegistration(Cache& cache, const Budget& budget) : cache_(cache) {
  Janitor::Get().Add(cache, budget);
}

CacheRegistration::~CacheRegistration() { Janitor::Get().Remove(cache_); }

void WakeJanitor() noexcept {
  try {
    Janitor::Get().Wake();
  } catch (const std::bad_alloc&) {
    // The next call tries again.
  }
}

void DropCaches(const Budget& budget) noexcept { Janitor::Get().Drop(budget); }

}  // namespace plateau::core
