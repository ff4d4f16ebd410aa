#include "base/fork.h"

#include <pthread.h>
#include <time.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/deadline.h"
#include "base/error.h"
#include "base/signal.h"

namespace plateau::core {
namespace {

// The threads that hold off a fork, counted on many cache lines so that they do not slow each other.
struct alignas(128) Holders {
  std::atomic<int> count{0};
};
constinit Holders holders[64];
constinit std::atomic<unsigned> next_holders{0};

constinit std::mutex one_fork_at_a_time;
constinit Signal fork_ended;
constinit std::atomic<uint32_t> fork_count{0};
constinit std::atomic<void (*)()> resets[4]{};

}  // namespace

// What runs around a fork.
class Fork {
  static bool AreOthersOut() {
    return std::ranges::all_of(
        holders, [](const Holders& some) { return some.count == (&some.count == ForkHold::this_thread_.holders); });
  }

  static void LetOthersIn() {
    ForkHold::forking_ = false;
    fork_ended.Notify();
  }

  // A thread that is inside may be waiting for one that is kept out, such as a worker. So each try ends by letting all
  // in again, and the next is more patient. After the last, the host gets its fork whatever becomes of the child.
  static void Before() {
    constexpr int64_t kFirstPatienceNanos = 4'000'000, kLastPatienceNanos = 4'096'000'000;
    constexpr timespec kPause{0, 20'000};
    one_fork_at_a_time.lock();
    ForkHold::Enter();
    for (int64_t patience = kFirstPatienceNanos; patience <= kLastPatienceNanos; patience *= 2) {
      ForkHold::forking_ = true;
      for (const int64_t end = MonotonicNanos() + patience; MonotonicNanos() < end; nanosleep(&kPause, nullptr)) {
        if (AreOthersOut()) return;
      }
      LetOthersIn();
      nanosleep(&kPause, nullptr);
    }
  }

  static void After() {
    LetOthersIn();
    ForkHold::Leave();
    one_fork_at_a_time.unlock();
  }

  static void InChild() {
    for (Holders& some : holders) some.count = &some.count == ForkHold::this_thread_.holders;
    ++fork_count;
    for (void (*const reset)() : resets) {
      if (reset != nullptr) reset();
    }
    After();
  }

  static const int kRegistered;
};

const int Fork::kRegistered = pthread_atfork(Before, After, InChild);

std::atomic<int>* ForkHold::AssignHolders() noexcept { return &holders[next_holders++ % std::size(holders)].count; }

void ForkHold::WaitForFork() noexcept {
  for (std::atomic<int>& count = *this_thread_.holders; forking_; ++count) {
    --count;
    fork_ended.Await(Deadline(), [] { return !forking_; });
  }
}

uint32_t ForkCount() noexcept { return fork_count.load(std::memory_order_relaxed); }

void AfterForkInChild(void (*reset)()) {
  for (auto& place : resets) {
    if (void (*empty)() = nullptr; place.compare_exchange_strong(empty, reset)) return;
  }
  throw Internal("too many parts want to be reset after a fork");
}

}  // namespace plateau::core

// A child would wait for ever for a static local that another thread was initialising. The linker's --wrap sends the
// compiler's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int __real___cxa_guard_acquire(int64_t* guard);
void __real___cxa_guard_release(int64_t* guard);
void __real___cxa_guard_abort(int64_t* guard);

int __wrap___cxa_guard_acquire(int64_t* guard) {
  plateau::core::ForkHold::Enter();
  const int must_initialize = __real___cxa_guard_acquire(guard);
  if (must_initialize == 0) plateau::core::ForkHold::Leave();
  return must_initialize;
}

void __wrap___cxa_guard_release(int64_t* guard) {
  __real___cxa_guard_release(guard);
  plateau::core::ForkHold::Leave();
}

void __wrap___cxa_guard_abort(int64_t* guard) {
  __real___cxa_guard_abort(guard);
  plateau::core::ForkHold::Leave();
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
