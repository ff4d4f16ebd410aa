#include "base/signal.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <climits>

namespace plateau::core {

void Signal::Await(const Deadline& deadline, Callback<bool()> done) {
  constexpr timespec kBetweenChecks{0, 5'000'000};
  for (uint32_t seen = notices_; !done(); seen = notices_) {
    deadline.Check();
    ++sleepers_;
    syscall(SYS_futex, &notices_, FUTEX_WAIT_PRIVATE, seen, &kBetweenChecks);
    --sleepers_;
  }
}

void Signal::Notify() noexcept {
  ++notices_;
  if (sleepers_ > 0) syscall(SYS_futex, &notices_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace plateau::core
