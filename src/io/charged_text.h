#pragma once

#include <cstddef>
#include <string>

#include "memory/budget.h"

namespace plateau::core {

// Makes room for `more` bytes in a plain string, once `charge` has grown to cover them. Room that is reserved and not
// yet written is not resident, so it is not charged. The copy that moving to a larger buffer makes is.
inline void ReserveCharged(std::string& text, size_t more, Charge& charge) {
  constexpr size_t kStep = 16 << 10;
  const size_t size = text.size() + more;
  if (size > charge.bytes() + kStep) charge.Resize(size);
  if (size <= text.capacity()) return;
  const Charge old_buffer = text.size() > kStep ? Charge(charge.account(), text.size()) : Charge();
  text.reserve(2 * size);
}

}  // namespace plateau::core
