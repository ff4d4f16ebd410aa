#pragma once

#include <atomic>
#include <cstddef>
#include <optional>

#include "base/mutex.h"
#include "memory/budget.h"
#include "memory/headroom.h"

namespace plateau::core {

// Decides whether the process may grow, asking the kernel only for large requests and after each few MiB of small
// ones. What it has granted counts until the kernel's figure includes it, or it is freed.
class HeadroomGuard {
 public:
  // `held` is what Plateau holds, without `bytes`. Safe on any thread; in a race it asks more often than it needs to.
  bool MustAsk(size_t held, size_t bytes) {
    const size_t unchecked_up_to = unchecked_up_to_.load(std::memory_order_relaxed);
    if (bytes >= kLargeRequest || held + bytes > unchecked_up_to) return true;
    if (held + 2 * kStride < unchecked_up_to) unchecked_up_to_ = held + kStride;
    return false;
  }

  // To be held from asking until the bytes are charged and mapped, so that the next to ask sees them.
  Mutex& turn() { return turn_; }

  // Returns the headroom if it is too small for `bytes`.
  std::optional<Headroom> Refusal(const Budget& process, size_t bytes);

 private:
  static constexpr size_t kLargeRequest = size_t{1} << 20;
  static constexpr size_t kStride = size_t{2} << 20;

  Headroom ReadWithGrants(const Budget& process);

  std::atomic<size_t> unchecked_up_to_{kStride};
  Mutex turn_;
  size_t last_figure_ = 0;
  size_t unmapped_at_last_figure_ = 0;
};

}  // namespace plateau::core
