#include "base/deadline.h"

#include <time.h>

#include <utility>

#include "base/error.h"

namespace plateau::core {
namespace {

constinit const Deadline kNever;
constinit thread_local const Deadline* current = nullptr;
constinit std::atomic<void (*)()> check_observer{nullptr};

}  // namespace

Deadline::Deadline(int64_t timeout_ms, const std::atomic<bool>* cancelled, const std::atomic<bool>* closing)
    : timeout_ms_(timeout_ms), cancelled_(cancelled), closing_(closing) {
  Restart();
}

const Deadline& Deadline::Current() { return current != nullptr ? *current : kNever; }

void Deadline::Restart() {
  if (timeout_ms_ > 0) start_ns_ = MonotonicNanos();
}

void Deadline::CheckNow() const {
  if (const auto observer = check_observer.load(std::memory_order_relaxed)) observer();
  if (IsRaised(cancelled_)) throw Cancelled("the run was cancelled");
  if (IsRaised(closing_)) throw Cancelled("the session has been closed");
  if (timeout_ms_ > 0 && (MonotonicNanos() - start_ns_) / 1'000'000 >= timeout_ms_) {
    throw DeadlineExceeded("the run passed its timeout of {} ms", timeout_ms_);
  }
}

DeadlineScope::DeadlineScope() : DeadlineScope(kNever) {}
DeadlineScope::DeadlineScope(const Deadline& deadline) : outer_(std::exchange(current, &deadline)) {}
DeadlineScope::~DeadlineScope() { current = outer_; }

void CheckDeadline() { Deadline::Current().Check(); }

void ObserveDeadlineChecks(void (*observer)()) { check_observer = observer; }

int64_t MonotonicNanos() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace plateau::core
