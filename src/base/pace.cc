#include "base/pace.h"

namespace plateau::core {

void CountWork(int64_t work) {
  constinit thread_local int64_t since_check = 0;
  if ((since_check += work) < kWorkBetweenChecks) return;
  since_check = 0;
  CheckDeadline();
}

}  // namespace plateau::core
