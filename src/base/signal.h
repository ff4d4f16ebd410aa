#pragma once

#include <atomic>
#include <cstdint>

#include "base/callback.h"
#include "base/deadline.h"

namespace plateau::core {

// Lets threads wait for a condition within their deadlines. Unlike a condition variable, it needs no lock, and does not
// mind that its waiters have vanished in a fork.
class Signal {
 public:
  // Returns once `done` has. It is asked at once, and again after each Notify.
  void Await(const Deadline& deadline, Callback<bool()> done);
  void Notify() noexcept;

 private:
  std::atomic<uint32_t> notices_{0};
  std::atomic<uint32_t> sleepers_{0};
};

}  // namespace plateau::core
