#pragma once

#include <atomic>
#include <cstdint>

#include "base/error.h"
#include "base/fork.h"
#include "base/signal.h"

namespace plateau::core {

// Counts the calls in progress, so that closing can wait for them. Passing through takes no lock. In a forked child,
// the calls that were in progress in the parent no longer count.
class Gate {
 public:
  class Pass {
   public:
    explicit Pass(Gate& gate) : gate_(gate) {
      if (!gate.TryEnter()) throw Cancelled("the session has been closed");
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { gate_.Leave(); }

   private:
    Gate& gate_;
  };

  bool TryEnter() {
    State state = state_.load(std::memory_order_relaxed);
    while (!state.is_closed && !state_.compare_exchange_weak(state, {state.CallsHere() + 1, Forks(), 0})) {
    }
    return !state.is_closed;
  }

  void Leave() {
    State state = state_.load(std::memory_order_relaxed);
    while (!state_.compare_exchange_weak(state, {state.CallsHere() - 1, Forks(), state.is_closed})) {
    }
    if (state.is_closed) left_.Notify();
  }

  // Returns once no call is inside.
  void Close() {
    State state = state_;
    while (!state_.compare_exchange_weak(state, {state.CallsHere(), Forks(), 1})) {
    }
    left_.Await(Deadline(), [&] { return state_.load().calls <= 0; });
  }

 private:
  static uint16_t Forks() { return static_cast<uint16_t>(ForkCount()); }

  struct alignas(8) State {
    int32_t CallsHere() const { return forks == Forks() ? calls : 0; }

    int32_t calls;
    uint16_t forks;  // Of the process that made them.
    uint16_t is_closed;
  };

  // One for all gates, since a gate may be destroyed as soon as its last call has left.
  static inline constinit Signal left_;
  std::atomic<State> state_{State{}};
};

}  // namespace plateau::core
