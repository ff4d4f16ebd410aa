#pragma once

#include <atomic>
#include <cstdint>

namespace plateau::core {

// When a run must give up: after a timeout, once its caller raises a flag or closes its session, or never.
class Deadline {
 public:
  Deadline() = default;
  // A timeout of zero or less means none. The flags may be null, and must otherwise outlive the deadline.
  Deadline(int64_t timeout_ms, const std::atomic<bool>* cancelled, const std::atomic<bool>* closing = nullptr);

  // That of the run on this thread. Outside a run it never passes.
  static const Deadline& Current();

  // Throws DEADLINE_EXCEEDED or CANCELLED. Safe on any thread.
  void Check() const {
    if (timeout_ms_ > 0 || IsRaised(cancelled_) || IsRaised(closing_)) CheckNow();
  }

  void Restart();

 private:
  static bool IsRaised(const std::atomic<bool>* flag) {
    return flag != nullptr && flag->load(std::memory_order_relaxed);
  }
  void CheckNow() const;

  int64_t timeout_ms_ = 0;
  int64_t start_ns_ = 0;
  const std::atomic<bool>* cancelled_ = nullptr;
  const std::atomic<bool>* closing_ = nullptr;
};

// Makes a deadline the current one, so that a long loop can heed it however deep it lies.
class DeadlineScope {
 public:
  // Without a deadline: for a change to a model's state, which must not be left half made.
  DeadlineScope();
  explicit DeadlineScope(const Deadline& deadline);
  explicit DeadlineScope(Deadline&&) = delete;
  DeadlineScope(const DeadlineScope&) = delete;
  DeadlineScope& operator=(const DeadlineScope&) = delete;
  ~DeadlineScope();

 private:
  const Deadline* outer_;
};

// Checks the current deadline. Loops do that through base/pace.h.
void CheckDeadline();

// For tests: `observer` is called at each check of a timeout, or no longer if it is null.
void ObserveDeadlineChecks(void (*observer)());

// Nanoseconds on a clock that never goes back.
int64_t MonotonicNanos();

}  // namespace plateau::core
