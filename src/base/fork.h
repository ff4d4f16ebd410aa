// Keeps Plateau usable in a child that is forked while other threads are inside it.
//
// The child has only the thread that forked. So fork waits until no thread is in the middle of a short change to shared
// state, and what may be held for a whole run is marked with the fork count, by which a child knows it to be abandoned.
#pragma once

#include <atomic>
#include <cstdint>

namespace plateau::core {

// While a thread has one of these, fork waits. They nest, and must never last for an unbounded time.
class ForkHold {
 public:
  ForkHold() { Enter(); }
  ForkHold(const ForkHold&) = delete;
  ForkHold& operator=(const ForkHold&) = delete;
  ~ForkHold() { Leave(); }

  // On one thread, in pairs.
  static void Enter() noexcept {
    ThreadState& thread = this_thread_;
    if (thread.depth++ > 0) return;
    if (thread.holders == nullptr) [[unlikely]]
      thread.holders = AssignHolders();
    ++*thread.holders;
    if (forking_) [[unlikely]]
      WaitForFork();
  }
  static void Leave() noexcept {
    ThreadState& thread = this_thread_;
    if (--thread.depth == 0) --*thread.holders;
  }

 private:
  friend class Fork;

  struct ThreadState {
    std::atomic<int>* holders;  // The count of them that this thread adds to.
    int depth;
  };

  static std::atomic<int>* AssignHolders() noexcept;
  static void WaitForFork() noexcept;

  static inline constinit thread_local ThreadState this_thread_{};
  static inline constinit std::atomic<bool> forking_{false};
};

// How many forks lie between the first process and this one.
uint32_t ForkCount() noexcept;

// For the few singletons that own threads, which a child must start again.
void AfterForkInChild(void (*reset)());

}  // namespace plateau::core
