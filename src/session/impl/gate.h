#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "base/error.h"
#include "base/fork.h"
#include "base/per_cpu.h"
#include "base/signal.h"

namespace plateau::core {

// Counts the calls in progress, so that closing can wait for them. Passing through takes no lock, and each CPU has a
// lane of its own. In a forked child, the calls that were in progress in the parent no longer count.
class Gate {
  class Lane;

 public:
  class Pass {
   public:
    explicit Pass(Gate& gate) : Pass(gate, std::try_to_lock) {
      if (!is_inside_) throw Cancelled("the session has been closed");
    }
    Pass(Gate& gate, std::try_to_lock_t) : lane_(gate.lanes_.Local()), is_inside_(lane_.TryEnter()) {}
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      if (is_inside_) lane_.Leave();
    }

    explicit operator bool() const { return is_inside_; }

   private:
    Lane& lane_;
    const bool is_inside_;
  };

  // Returns once no call is inside.
  void Close() {
    for (Lane& lane : lanes_.All()) lane.Close();
    left_.Await(Deadline(), [&] { return std::ranges::all_of(lanes_.All(), &Lane::IsEmpty); });
  }

 private:
  static uint16_t Forks() { return static_cast<uint16_t>(ForkCount()); }

  class Lane {
   public:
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

    void Close() {
      State state = state_;
      while (!state_.compare_exchange_weak(state, {state.CallsHere(), Forks(), 1})) {
      }
    }

    bool IsEmpty() const { return state_.load().calls <= 0; }

   private:
    struct alignas(8) State {
      int32_t CallsHere() const { return forks == Forks() ? calls : 0; }

      int32_t calls;
      uint16_t forks;  // Of the process that made them.
      uint16_t is_closed;
    };

    std::atomic<State> state_{State{}};
  };

  // One for all gates, since a gate may be destroyed as soon as its last call has left.
  static inline constinit Signal left_;
  PerCpu<Lane> lanes_;
};

}  // namespace plateau::core
